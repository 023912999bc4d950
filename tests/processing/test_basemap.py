"""The user's layers under the maps, from a tile server of the test's own."""

import base64
import io
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import audit
import numpy as np
import pandas as pd
import pytest
from cities import basic_inputs, layer_of
from matplotlib.image import imread, imsave
from qgis.core import (
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsProcessingFeedback,
    QgsProject,
    QgsVectorLayer,
)

from commuter_patterns.core.model.result import open_result
from commuter_patterns.core.render.bearings import place_names
from commuter_patterns.core.render.findings import all_themes
from commuter_patterns.core.render.framing import frame_for
from commuter_patterns.processing.maps import basemap

pytestmark = pytest.mark.slow

GREEN, KEY = (0, 1, 0), "s3cr3tk3y"


@pytest.fixture
def server():
    """Serves green tiles, and never answers under /slow."""
    tile, asked, over = io.BytesIO(), [], threading.Event()
    imsave(tile, np.full((256, 256, 3), GREEN, float), format="png")

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["User-Agent"]))
            if self.path.startswith("/slow"):
                over.wait()
                return
            self.send_response(200)
            self.send_header("Content-Type", "image/png")
            self.end_headers()
            self.wfile.write(tile.getvalue())

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as own:
        threading.Thread(target=own.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{own.server_port}", asked
        over.set()
        own.shutdown()


@pytest.fixture(scope="module")
def result(run, city, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    run("analyse", **basic_inputs(city), SEGMENTS=1, INFER_LINES=False, OUTPUT=folder)
    return folder


def shares_of(colour, page):
    """The share of each map's pixels that lean to a colour."""
    pictures = re.findall(r"image/png;base64,([\w+/=]+)", page.read_text(encoding="utf-8"))
    faded = 1 + basemap.OPACITY * (np.array(colour) - 1)
    return [
        (np.abs(imread(io.BytesIO(base64.b64decode(own)))[..., :3] - faded).max(axis=2) < 0.03).mean()
        for own in pictures
    ]


def test_tiles_lie_under_every_map_with_their_credit_and_their_key_stays_behind(run, city, server, tmp_path):
    address, asked = server
    tiles = f"{address}/{{z}}/{{x}}/{{y}}.png?key={KEY}"
    run("analyse", **basic_inputs(city), SEGMENTS=1, BASEMAP=[tiles], BASEMAP_CREDIT="© <Town> maps", OUTPUT=tmp_path)
    assert min(shares_of(GREEN, tmp_path / "report.html")) > 0.02
    assert "© &lt;Town&gt; maps" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(KEY in path for path, _ in asked)
    telling = re.compile(f"{KEY}|127\\.0\\.0\\.1|{re.escape(tmp_path.name)}".encode())
    assert [name for name, text in audit.public_texts(tmp_path) if telling.search(text)] == []
    for path in (tmp_path / "results.qgz", tmp_path / "private" / "complete.qgz"):
        project = QgsProject()
        project.read(str(path))
        [base] = project.mapLayersByName("Base map © <Town> maps")
        assert base.isValid()
        assert base.extent().contains(project.mapLayersByName("Where commuters live")[0].extent().center())
        project.clear()


def test_openstreetmaps_tiles_are_fetched_only_with_the_tick(run, result, server, tmp_path, monkeypatch):
    address, asked = server
    monkeypatch.setattr(basemap, "OSM_TILES", address + "/osm/{z}/{x}/{y}.png")
    run("report", RESULT=result, OUTPUT=tmp_path / "without.html")
    assert asked == []
    run("report", RESULT=result, OSM_TILES=True, OUTPUT=tmp_path / "with.html")
    assert 0 < len(asked) < 400
    assert all("QGIS" in agent for _, agent in asked)
    assert "© OpenStreetMap contributors" in (tmp_path / "with.html").read_text(encoding="utf-8")


def test_layers_that_are_missing_slow_or_offline_are_left_out_and_the_others_drawn(
    run, result, city, server, tmp_path, monkeypatch
):
    address, feedback = server[0], QgsProcessingFeedback()
    for name in ("OPEN_SECONDS", "FIRST_DRAW_SECONDS"):
        monkeypatch.setattr(basemap, name, 2)
    own = QgsVectorLayer(str(city / "regions.geojson"), "mine")
    own.renderer().symbol().setColor(own.renderer().symbol().color().fromRgbF(1, 0, 0))
    (tmp_path / "broken.osm.pbf").write_bytes(b"not an extract")
    bad = [str(tmp_path / "gone.tif"), str(tmp_path / "broken.osm.pbf"), f"{address}/slow/{{z}}/{{x}}/{{y}}?key={KEY}"]
    bad += [f"/vsicurl/{address}/slow/photo.tif", "http://127.0.0.1:1/{z}/{x}/{y}.png"]
    run("report", feedback, RESULT=result, BASEMAP=[*bad, own], OUTPUT=tmp_path / "report.html")
    assert sorted(set(re.findall(r"Layer (\d) of BASEMAP", feedback.textLog()))) == list("12345")
    assert KEY not in feedback.textLog()
    assert max(shares_of((1, 0, 0), tmp_path / "report.html")) > 0


def test_an_extract_is_drawn_as_water_roads_and_names(run, result, city, tmp_path):
    stops = pd.read_csv(city / "stops.csv")
    (west, east), (south, north) = (
        stops[name].quantile([0, 1]) + np.array([-0.1, 0.1]) for name in ("stop_lon", "stop_lat")
    )
    corners = [(west, south), (east, south), (east, north), (west, north)]
    nodes = "".join(f'<node id="{at}" lon="{lon}" lat="{lat}"/>' for at, (lon, lat) in enumerate(corners, 1))
    place = f'<node id="9" lon="{(west + east) / 2}" lat="{(south + north) / 2}">'
    place += '<tag k="place" v="town"/><tag k="name" v="Mid"/></node>'
    ways = [("12341", "natural", "water"), ("13", "highway", "primary"), ("24", "highway", "footway")]
    ways = "".join(
        f'<way id="{at}">' + "".join(f'<nd ref="{node}"/>' for node in own) + f'<tag k="{key}" v="{value}"/></way>'
        for at, (own, key, value) in enumerate(ways, 1)
    )
    (tmp_path / "town.osm").write_text(f'<?xml version="1.0"?><osm version="0.6">{nodes}{place}{ways}</osm>')
    (water, roads), (places, _) = basemap.osm.read_extract(tmp_path / "town.osm")
    assert [own.featureCount() for own in (water, roads, places)] == [1, 1, 1]
    run("report", RESULT=result, BASEMAP=[str(tmp_path / "town.osm")], OUTPUT=tmp_path / "report.html")
    assert min(shares_of(np.array([0xB9, 0xD6, 0xEA]) / 255, tmp_path / "report.html")) > 0.02
    assert "© OpenStreetMap contributors" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_every_map_has_the_stops_and_names_and_each_printed_one_its_legend_and_a_round_scale(result):
    found, project = open_result(result), QgsProject()
    assert all(place_names(found.tables, frame_for(found.tables, theme), 6) for theme in all_themes(found))
    project.read(str(result / "results.qgz"))
    themes = project.mapThemeCollection()
    assert all(
        {"Stops", "Place names"} <= {own.name() for own in themes.mapThemeVisibleLayers(name)}
        for name in themes.mapThemes()
    )
    items = project.layoutManager().layouts()[0].items()
    maps, legends, bars = (
        [own for own in items if isinstance(own, kind)]
        for kind in (QgsLayoutItemMap, QgsLayoutItemLegend, QgsLayoutItemScaleBar)
    )
    assert len(maps) == len(legends) == len(bars) == 3
    for legend in legends:
        beside = legend.pos() - legend.linkedMap().sceneBoundingRect().topRight()
        assert beside.manhattanLength() < 3
    assert all(re.fullmatch("[125]0*", f"{bar.unitsPerSegment():g}") for bar in bars)
    project.clear()


def test_the_stops_name_field_can_be_chosen_and_names_stay_text(run, city, tmp_path):
    stops = pd.read_csv(city / "stops.csv", dtype=str)
    stops.assign(label="O'Hara') || [% " + stops.stop_name).to_csv(tmp_path / "stops.csv", index=False)
    inputs = basic_inputs(city) | {"STOPS": tmp_path / "stops.csv", "STOP_NAME_FIELD": "label"}
    run("analyse", **inputs, SEGMENTS=1, INFER_LINES=False, OUTPUT=tmp_path / "out")
    assert layer_of(tmp_path / "out", "zones").zone_name.str.startswith("O'Hara").all()
    with zipfile.ZipFile(tmp_path / "out" / "results.qgz") as archive:
        assert b"O''Hara'') || [% " in archive.read("results.qgs")
