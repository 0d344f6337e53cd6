"""The requests about a visitor's own data: upload, list and delete."""

import contextlib
import errno
import json
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace

from flask import Blueprint, Response, abort, jsonify, request
from markupsafe import Markup

from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.limits import MAX_BYTES, check_bytes
from clusterdeck.engine.store import NO_SUCH_DATA, Quota, Store, folders, holdings
from clusterdeck.pages.view import Page, View
from clusterdeck.web.door.refusals import RefusedError, answer
from clusterdeck.web.door.secret import secret
from clusterdeck.web.door.visitors import visitor
from clusterdeck.web.drawings.tabs import Board
from clusterdeck.web.running.spool import check_spooled
from clusterdeck.web.settings import Settings

NO_ROOM_FOR_DOWNLOAD = (
    "The download could not be prepared, since the disk for temporary files is full. Stored data "
    "is unchanged. Try again once there is room."
)

_FULL = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
# The part of a board that names what it is made from.
_KIND = "stored"
_NOTE = f"{_KIND}:"
_OWN_WAY_OUT = "data", "analysis"
_START_AFRESH = Markup(
    '<a href="data?data=penguins" data-page="data" data-data="penguins">Choose other data</a>'
)


def serving(store: Store, settings: Settings) -> Store:
    """The local user's store on a server that is starting."""
    folders.sweep_all(store.home)
    if not settings.is_shared:
        return store
    quota = Quota(
        settings.visitor_room, settings.visitor_items, settings.total_room, settings.keep_free
    )
    return replace(store, quota=quota, secret=secret(store.home))


def draw_stored(page: Page, view: View) -> None:
    """Pins to the drawing's board which stored things it is made from."""
    named = {"data": view.data_id, "analysis": view.query.get("analysis", "")}
    if found := _present(view.store, named):
        view.screen.put(_KIND, "", found)
    try:
        page.draw(view)
    except InputError as error:
        if error.problem is NO_SUCH_DATA and "data" not in found and page.name not in _OWN_WAY_OUT:
            view.write("way-out", _START_AFRESH)
        raise


def unless_deleted(
    store: Store, fetch: Callable[[Mapping[str, str]], Board], has: Mapping[str, str]
) -> Board:
    """A board of deleted data is lost, so its browser draws again and is told why."""
    board = fetch({name: digest for name, digest in has.items() if name != _NOTE})
    named = json.loads(board.parts[_NOTE].json) if _NOTE in board.parts else {}
    return board if _present(store, named) == named else Board(board.serial, state="lost")


def _present(store: Store, named: Mapping[str, str]) -> dict[str, str]:
    found = {}
    with contextlib.suppress(InputError):
        if store.find("analyses", named.get("analysis", "")):
            found["analysis"] = named["analysis"]
    with contextlib.suppress(InputError):
        if store.find("datasets", data_id := named.get("data", "")):
            if file := store.entry(data_id).file:
                store.received(file)
            found["data"] = data_id
    return found


def own_data(store_of: Callable[[str], Store], on_deleted: Callable[[], None]) -> Blueprint:
    api = Blueprint("stored", __name__, url_prefix="/api")

    @api.get("/room")
    def room() -> Response:
        """Asked before an upload, which would otherwise travel whole before it is refused."""
        size = max(request.args.get("bytes", 0, int), 0)
        check_bytes(size, "holds")
        store_of(visitor()).check_room(size)
        return jsonify(None)

    @api.put("/upload")
    def upload() -> Response:
        """Only stores the file. Drawing the Data page reads it, with progress and Cancel."""
        # Flask refuses a body that reaches its limit.
        request.max_content_length = MAX_BYTES + 1
        check_bytes(size := request.content_length or 0, "holds")
        return jsonify(file=store_of(visitor()).receive(request.stream, size))

    @api.get("/analyses")
    def analyses() -> Response:
        return jsonify(store_of(visitor()).listings())

    @api.get("/stored")
    def listed() -> Response:
        store = store_of(visitor())
        items = list(map(asdict, holdings.items(store)))
        own = store.quota if store.visitor else None
        quota = own and {"size": own.size, "count": own.count}
        used = asdict(folders.stored(store.folder))
        return jsonify(items=items, used=used, quota=quota, visitor=store.space)

    @api.delete("/stored")
    def delete_everything() -> Response:
        holdings.empty(store_of(visitor()))
        return jsonify(None)

    @api.delete("/stored/selections")
    def delete_selections() -> Response:
        holdings.empty(store_of(visitor()), ("selections",))
        return jsonify(None)

    @api.delete("/stored/<kind>/<name>")
    def delete(kind: str, name: str) -> Response:
        known = {str(each): each for each in folders.KINDS}
        holdings.delete(store_of(visitor()), known.get(kind) or abort(404), name)
        return jsonify(None)

    @api.after_request
    def report_deletion(response: Response) -> Response:
        if request.method == "DELETE" and response.status_code == 200:
            on_deleted()
        return response

    @api.app_errorhandler(OSError)
    def refuse_for_room(error: OSError) -> Response:
        # Where the disk was full from the start, no temporary folder has been found at all.
        if error.errno not in _FULL and tempfile.tempdir:
            raise error
        return answer(RefusedError(507, NO_ROOM_FOR_DOWNLOAD))

    api.before_app_request(check_spooled)
    return api
