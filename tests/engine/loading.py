"""Shorthand for the tests of reading and preparing."""

from contextlib import contextmanager
from itertools import pairwise

import pytest

from clusterdeck.engine.dataset import load
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.recipe import Recipe


def from_file(content, **settings):
    raw = content.encode() if isinstance(content, str) else content
    return load(raw, Recipe.of(**settings), "file")


def loaded(source, **settings):
    return load(source, Recipe.of(**settings))


def roles(data):
    return {column.name: column.role for column in data.columns}


def said(data):
    return " ".join(data.notices)


def _groups(starts, packed):
    return [[packed.names[code] for code in packed.items[a:b]] for a, b in pairwise(starts)]


def baskets(data):
    packed = data.take("baskets")
    return _groups(packed.starts, packed)


def sequences(data):
    packed = data.take("sequences")
    elements = _groups(packed.element_starts, packed)
    return [elements[a:b] for a, b in pairwise(packed.case_starts)]


@contextmanager
def refused(problem, match=None):
    with pytest.raises(InputError, match=match) as caught:
        yield
    assert caught.value.problem is problem


def features(source, **settings):
    return loaded(source, **settings).take("features")


def values(source, **settings):
    return features(source, **settings).values
