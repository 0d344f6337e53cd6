import numpy as np

from clusterdeck.components import palette


def test_renumbered_clusters_keep_their_colours_and_a_new_one_gets_an_unused_colour():
    before = np.repeat([0, 1, 2, -1], [50, 30, 20, 5])
    after = np.repeat([1, 3, 0, 2, -1], [28, 22, 30, 20, 5])
    slots = palette.matched_slots(after, 4, before, np.array([4, 0, 2]))
    assert slots.tolist() == [0, 4, 2, 1]


def test_colours_survive_the_url_at_any_count():
    labels = np.random.default_rng(0).permutation(500)
    slots = palette.matched_slots(labels, 500, np.arange(500), palette.slots_from("", 500))
    assert palette.slots_from(palette.spell(slots), 500).tolist() == slots.tolist()


def test_few_clusters_never_share_a_colour_whatever_came_before():
    before, after = np.arange(40), np.arange(40) // 20
    assert palette.matched_slots(after, 2, before, palette.slots_from("", 40)).tolist() == [0, 1]
