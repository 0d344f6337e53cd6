"""The peer for the slider: a plain Dash callback that refits scikit-learn for `px.scatter`."""

import logging
import sys

import pandas as pd
import plotly.express as px
import waitress
from dash import Dash, Input, Output, dcc, html
from sklearn.cluster import DBSCAN, KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler


def main(path: str, method: str, min_samples: str, *stops: str) -> None:
    values = StandardScaler().fit_transform(pd.read_csv(path))
    x, y = PCA(2).fit_transform(values).T
    app = Dash(__name__, enable_mcp=False)
    slider = dcc.Slider(0, len(stops) - 1, 1, value=0, id="slider", updatemode="drag")
    app.layout = html.Div([slider, dcc.Graph(id="graph", style={"width": 700, "height": 660})])

    @app.callback(Output("graph", "figure"), Input("slider", "value"))
    def refit(position: int) -> object:
        if method == "kmeans":
            model = KMeans(int(float(stops[position])), random_state=0)
        else:
            model = DBSCAN(float(stops[position]), min_samples=int(min_samples))
        labels = model.fit_predict(values).astype(str)
        return px.scatter(x=x, y=y, color=labels).update_layout(meta={"position": position})

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = waitress.create_server(app.server, host="127.0.0.1", port=0)
    print(f"http://127.0.0.1:{server.effective_port}/", flush=True)
    server.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
