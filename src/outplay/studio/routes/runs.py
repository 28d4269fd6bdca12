"""The saved runs: listing them, their curves, and downloads."""

import re
import tempfile
import urllib.parse
from pathlib import Path

from fastapi import APIRouter, Response

from outplay.errors import unknown
from outplay.runs.folder import HISTORY
from outplay.studio.routes import Here, reply

router = APIRouter(prefix="/runs")
DOWNLOADS = {"js": "JavaScript", "py": "Python", "c": "C", "onnx": "ONNX", "safetensors": "Agent", "csv": "History"}


@router.get("")
def runs(studio: Here) -> Response:
    summaries = studio.library.summaries()
    offers = {name: studio.shelf.offer_for(name) for name in {summary["subject"] for summary in summaries}}
    return reply([each | {"game": (offer := offers[each["subject"]]) and offer.source} for each in summaries])


@router.get("/curve")
def curve(studio: Here, run: str) -> Response:
    return reply(studio.library[run].curve())


@router.get("/download")
def download(studio: Here, run: str, format: str) -> Response:
    """The header `x-notes` says where an exported bot differs from the agent."""
    from outplay.runs.exporting import SUFFIXES, export

    if format not in DOWNLOADS:
        raise unknown("format", format, DOWNLOADS)
    saved, notes = studio.library[run], []
    stem = "_".join(re.findall("[a-z0-9]+", saved.path.stem.lower())) or "run"
    with tempfile.TemporaryDirectory() as folder:
        if format in SUFFIXES:
            source = Path(folder, name := f"{stem}_bot{SUFFIXES[format][0]}")
            notes = export(saved.agent(), source, format=format).notes
        else:
            name, source = (
                f"{stem}.{format}",
                saved.inside(saved.path / HISTORY) if format == "csv" else saved.agent_file,
            )
        headers = {
            "content-disposition": f"attachment; filename={name}",
            "x-notes": urllib.parse.quote(" ".join(notes)),
        }
        return Response(source.read_bytes(), headers=headers, media_type="application/octet-stream")
