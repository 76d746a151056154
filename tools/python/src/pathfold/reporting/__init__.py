"""The HTML report: one page that needs no other file and no network."""

import base64
import hashlib
from html import escape
from importlib import resources
from pathlib import Path

from pathfold.errors import InputError
from pathfold.reporting import charts, sections
from pathfold.results import Results

OPENING = (
    '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<meta name="generator" content="Pathfold">\n'
)


def _resource(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")


def report_html(run: Results) -> str:
    with charts.style():
        parts = [(title, body) for title, section in sections.SECTIONS if (body := section(run))]
    anchors = {title: title.lower().replace(" ", "-") for title, _ in parts}
    links = "".join(f'<a href="#{anchor}">{title}</a>' for title, anchor in anchors.items())
    content = "\n".join(f'<section id="{anchors[title]}"><h2>{title}</h2>\n{body}</section>' for title, body in parts)
    name = escape(Path(run.input.name).name)
    script = _resource("tables.js")
    # The browser runs this one script and fetches nothing, whatever the job's names hold.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{digest}'"
    return f"""{OPENING}<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name} · Pathfold</title>
<style>{_resource("page.css")}</style>
</head>
<body>
<header><p class="brand">Pathfold report</p><h1>{name}</h1>{sections.summary(run)}</header>
<nav>{links}</nav>
<main>{sections.notices(run)}
{content}
</main>
<script>{script}</script>
</body>
</html>
"""


def write_report(run: Results, path: Path) -> Path:
    path = path.expanduser()
    if path.is_file():
        with path.open("rb") as earlier:
            if earlier.read(len(OPENING)) not in (b"", OPENING.encode()):
                raise InputError(f"{path}: exists and is not a report; expected another name")
    path.write_bytes(report_html(run).encode())
    return path
