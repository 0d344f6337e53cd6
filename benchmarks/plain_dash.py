"""The peer for the slider: a plain Dash callback that refits scikit-learn for `px.scatter`."""

import logging
import sys
from pathlib import Path

import pandas as pd
import plotly.express as px
import waitress
from dash import Dash, Input, Output, dcc, html
from sklearn import cluster
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler

# By our method's name: the model for a slider's value and DBSCAN's min_samples.
MODELS = {
    "kmeans": lambda k, _: cluster.KMeans(int(k), random_state=0),
    "dbscan": lambda epsilon, least: cluster.DBSCAN(epsilon, min_samples=least),
    "hierarchical": lambda k, _: cluster.AgglomerativeClustering(int(k)),
    "gmm": lambda k, _: GaussianMixture(int(k), random_state=0),
    "hdbscan": lambda size, _: cluster.HDBSCAN(int(size), copy=True),
    "meanshift": lambda bandwidth, _: cluster.MeanShift(bandwidth=bandwidth, bin_seeding=True),
    "spectral": lambda k, _: cluster.SpectralClustering(int(k), affinity="nearest_neighbors"),
}


def one_slider(path: str, method: str, min_samples: str, *stops: str) -> None:
    values = StandardScaler().fit_transform(pd.read_csv(path))
    x, y = PCA(2).fit_transform(values).T
    app = Dash(__name__, enable_mcp=False)
    slider = dcc.Slider(0, len(stops) - 1, 1, value=0, id="slider", updatemode="drag")
    app.layout = html.Div([slider, dcc.Graph(id="graph", style={"width": 700, "height": 660})])

    @app.callback(Output("graph", "figure"), Input("slider", "value"))
    def refit(position: int) -> object:
        model = MODELS[method](float(stops[position]), int(min_samples))
        labels = model.fit_predict(values).astype(str)
        return px.scatter(x=x, y=y, color=labels).update_layout(meta={"position": position})

    _serve(app, threads=4)


def classroom(folder: str) -> None:
    """For many visitors, each on one of the folder's tables of prepared features."""
    tables = {path.stem: pd.read_csv(path).to_numpy() for path in Path(folder).glob("*.csv")}
    maps = {name: PCA(2).fit_transform(values).T for name, values in tables.items()}
    app = Dash(__name__, enable_mcp=False)
    app.layout = html.Div([dcc.Store("view"), dcc.Graph(id="graph")])

    @app.callback(Output("graph", "figure"), Input("view", "data"))
    def refit(view: list) -> object:
        name, method, value = view
        if method == "tsne":
            x, y = TSNE(random_state=value).fit_transform(tables[name]).T
            return px.scatter(x=x, y=y)
        labels = MODELS[method](value, 5).fit_predict(tables[name]).astype(str)
        return px.scatter(x=maps[name][0], y=maps[name][1], color=labels)

    _serve(app, threads=32)


def _serve(app: Dash, threads: int) -> None:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = waitress.create_server(app.server, host="127.0.0.1", port=0, threads=threads)
    print(f"http://127.0.0.1:{server.effective_port}/", flush=True)
    server.run()


if __name__ == "__main__":
    (classroom if Path(sys.argv[1]).is_dir() else one_slider)(*sys.argv[1:])
