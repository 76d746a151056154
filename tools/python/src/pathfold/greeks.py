"""Greeks with their labels, and those by a surface or by pairs of assets as matrices."""

import numpy as np
import pandas as pd

LABELS = ["kind", "asset", "other", "time", "strike", "method"]


def with_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Puts the labels last. A file of format version 1 has only names, such as delta:SPX."""
    if "kind" not in table:
        parts = [str(name).partition(":") for name in table["name"]]
        table = table.assign(kind=[part[0] for part in parts], asset=[part[2] for part in parts])
        table = table.assign(other="", time=np.nan, strike=np.nan, method="")
    return table[[name for name in table.columns if name not in LABELS] + LABELS]


def surface_nodes(greeks: pd.DataFrame) -> pd.DataFrame:
    return greeks[greeks["strike"].notna()]


def surface(greeks: pd.DataFrame, asset: str | None, figure: str) -> pd.DataFrame:
    nodes = surface_nodes(greeks)
    assets = list(nodes["asset"].unique())
    if asset is None and len(assets) == 1:
        asset = assets[0]
    if asset not in assets:
        hint = f"one of {assets}" if assets else 'a local_vol asset, and "pillars" among the greeks'
        raise KeyError(f"no vega surface for asset {asset!r}; expected {hint}")
    return nodes[nodes["asset"] == asset].pivot(index="time", columns="strike", values=figure)


def by_pairs(greeks: pd.DataFrame, kind: str, diagonal: str | None, figure: str) -> pd.DataFrame:
    rows = greeks[greeks["kind"].isin([kind, diagonal])]
    if rows.empty:
        raise KeyError(f"no Greek of the kind {kind!r}; expected it among the greeks, and a trade on several assets")
    others = rows["other"].where(rows["kind"] == kind, rows["asset"])
    assets = pd.Index([*rows["asset"], *others]).unique()
    cells = np.full((len(assets), len(assets)), np.nan)
    first, second = assets.get_indexer(pd.Index(rows["asset"])), assets.get_indexer(pd.Index(others))
    cells[first, second] = cells[second, first] = rows[figure].to_numpy()
    return pd.DataFrame(cells, assets.rename("asset"), assets.rename("other"))
