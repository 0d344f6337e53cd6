"""The Python door to the dashboard's demos."""

from clusterdeck.api import Data
from clusterdeck.engine import dataset
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.origin import Origin

NO_SUCH_DEMO = Problem("There is no demo called {name!r}. Use one of {known}.")


def load_demo(name: str, **settings: object) -> Data:
    """A demo with its own preparation, of which `settings` change some."""
    if name not in DEMOS:
        raise NO_SUCH_DEMO.error(name=name, known=", ".join(DEMOS))
    recipe = DEMOS[name].recipe.changed(**settings)
    return Data(dataset.prepare(DEMOS[name].read(recipe.reading), recipe, Origin(demo=name)))
