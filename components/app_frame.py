"""What surrounds every page: the header, and the document with its file input."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from clusterdeck.components import export_menu
from clusterdeck.components.cards import action, attributes
from clusterdeck.engine.reading.limits import MAX_BYTES

# Dash has no plain file input, and `dcc.Upload` would send the file as base64 inside JSON.
DOCUMENT = """<!DOCTYPE html>
<html lang="en">
<head>
{%metas%}<title>{%title%}</title><link rel="icon" href="assets/icon.svg">{%css%}
</head>
<body>
{%app_entry%}
<input id="file" type="file" aria-label="Data file" hidden>
<div id="tooltip" hidden></div>
<div id="export" popover role="dialog" aria-label="Export"></div>
<div id="copied" popover role="dialog" aria-label="Link to this view">
<p role="status"></p><input readonly aria-label="Link to this view">
<button class="quiet" data-action="copyJoinLink">Copy with the token, for someone new</button>
</div>
<aside id="joining" aria-label="Join this view">
<button data-action="enlargeCode" aria-pressed="false" title="Enlarge or shrink" hidden>
<img alt="QR code of this view"></button><div><a hidden></a><p></p>
<small>Click to enlarge</small></div>
</aside>
<footer>{%config%}{%scripts%}{%renderer%}</footer>
</body>
</html>"""


def app_frame(titles: Mapping[str, str]) -> Any:
    links = [
        html.A(title, href=name, **attributes(data_page=name)) for name, title in titles.items()
    ]
    theme = dmc.ColorSchemeToggle(
        lightIcon=html.Span(className="icon sun"),
        darkIcon=html.Span(className="icon moon"),
        variant="subtle",
        color="gray",
        **{"aria-label": "Switch between light and dark"},
    )
    brand = html.Span([html.Img(src="assets/icon.svg", alt=""), "clusterdeck"], className="brand")
    limit = attributes(data_max_bytes=str(MAX_BYTES))
    off = attributes(aria_pressed="false")
    tools = [
        action("Copy link", "copyLink"),
        action("QR code", "showCode", id="show-code", **off),
        action("Present", "present", id="present", title="Large type, and a QR code", **off),
        export_menu.button(),
        theme,
    ]
    header = html.Header(
        [brand, html.Nav(links), html.Span(id="data-name"), html.Div(tools, className="tools")],
        id="top",
        **limit,
    )
    return dmc.MantineProvider(
        [header, html.Main(id="page"), dcc.Store(id="route")],
        defaultColorScheme="auto",
        theme={"fontFamily": "system-ui, sans-serif"},
    )
