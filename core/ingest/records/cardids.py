"""One card under two spellings: in upper and in lower case, or with and without its leading zeros."""

import re

import numpy as np
import pandas as pd

from ...base.arrays import UNKNOWN, Array
from ...base.partitions import Columns
from ...model.legs import DAY

# Two ids this long that differ only in case are no coincidence.
LONG_ID = 8
# Shorter ids are never respelled, so `007` is not `7`.
SHORTEST_RESPELLED = 5
HASH_BITS = 16


def spread_sql(card_id: str) -> str:
    """SQL for a number under 2 ** HASH_BITS that spreads cards evenly, and is the same for all spellings of one."""
    bare = f"lower(CASE WHEN prefix({card_id}, '0') THEN regexp_replace({card_id}, '^0+', '') ELSE {card_id} END)"
    return f"(hash({bare}) >> {64 - HASH_BITS})"


def caseless_sql(card_id: str) -> str:
    """SQL for an id by which two exports can be joined, though one of them wrote it in upper case."""
    return f"if(length({card_id}) >= {LONG_ID} AND {card_id} = upper({card_id}), lower({card_id}), {card_id})"


def same_cards(card_ids: Array, rows: Columns) -> Array:
    """Return, for each of the sorted ids, the position of the id that it is merged into, which is usually itself.

    Long ids that differ only in case are one card. `00123` and `123`, or short ids in two cases, are merged only if
    they board at a common stop and never on the same day. The longest spelling, in lower case, is kept.
    """
    position = np.arange(len(card_ids), dtype=np.int32)
    bare = re.sub("\0000+", "\0", "\0" + "\0".join(card_ids).lower()).split("\0")[1:]
    if len(bare) != len(card_ids) or len(set(bare)) == len(bare):
        return position
    ids = pd.DataFrame({"id": card_ids, "bare": bare})
    ids = ids[ids["bare"].duplicated(keep=False) & (ids["id"] != "")]
    ids = ids[(ids["id"] == ids["id"].str.lower()) | (ids["id"] == ids["id"].str.upper())]
    ids = ids.assign(length=ids["id"].str.len(), card=ids.index).sort_values(["length", "id"], ascending=False)
    twins = ids.groupby("bare")
    ids = ids.assign(twin=twins["card"].transform("first"), twin_length=twins["length"].transform("first"))

    twin_of = np.full(len(card_ids) + 1, UNKNOWN)
    twin_of[ids["card"]] = ids["twin"]
    own = np.flatnonzero(twin_of[rows["card"]] != UNKNOWN)
    day = rows["board_time"][own] // DAY
    seen = pd.DataFrame({"card": rows["card"][own], "stop": rows["board_stop"][own], "day": day})
    seen["twin"] = twin_of[seen["card"]]

    def share(column: str) -> pd.Series:
        spellings = seen.groupby(["twin", column])["card"].nunique()
        return ids["twin"].isin(spellings[spellings > 1].index.get_level_values("twin"))

    only_case = (ids["length"] == ids["twin_length"]) & (ids["length"] >= LONG_ID)
    merged = ids[only_case | (share("stop") & ~share("day") & (ids["twin_length"] >= SHORTEST_RESPELLED))]
    position[merged["card"]] = merged["twin"]
    return position
