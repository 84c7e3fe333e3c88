"""Sets each source's rate beside the one that it should be judged by."""

from typing import Any

from pinfeed._bench import remote

Result = dict[str, Any]


def entries_of(results: list[Result], names: set[str], image_bytes: float | None) -> list[Result]:
    """An entry for each of the results with these names. `image_bytes` is of the served images."""
    rows = {(each["name"], each["recipe"], each["threads"]): each for each in results}
    entries = []
    for (name, recipe, threads), result in rows.items():
        beside = _judged_by(name)
        if name not in names or (beside, recipe, threads) not in rows:
            continue
        fetched = result["fetched_bytes_per_image"]
        entries.append(
            {
                "name": name,
                "recipe": recipe,
                "threads": threads,
                "images_per_s": _sustained(result, image_bytes),
                "beside": beside,
                "share": _sustained(result, image_bytes)
                / _sustained(rows[beside, recipe, threads], image_bytes),
                "fetched_over_used": fetched / image_bytes
                if _is_served(name) and image_bytes
                else None,
            }
        )
    return entries


def _is_served(name: str) -> bool:
    return name.endswith("-remote")


def _judged_by(name: str) -> str:
    if name == remote.REMOTE:
        return remote.LOCAL
    return remote.REMOTE if _is_served(name) else "pinfeed"


def _sustained(result: Result, image_bytes: float | None) -> float:
    """pinfeed gets no credit for images whose bytes came before the clock started."""
    rate: float = result["images_per_s"]
    if result["name"] == remote.REMOTE and image_bytes:
        rate *= min(1, result["fetched_bytes_per_image"] / image_bytes)
    return rate


def table(entries: list[Result]) -> str:
    lines = [["", "recipe", "threads", "images/s", "share", "of", "fetched/used"]]
    for each in entries:
        fetched = "-" if each["fetched_over_used"] is None else f"{each['fetched_over_used']:.2f}"
        rate, share = f"{each['images_per_s']:.0f}", f"{each['share']:.0%}"
        lines.append(
            [
                each["name"],
                each["recipe"],
                str(each["threads"]),
                rate,
                share,
                each["beside"],
                fetched,
            ]
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)
