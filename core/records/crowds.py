"""Keep one id that a whole crowd shares, such as all paper tickets', from swelling a partition past the memory limit."""

from __future__ import annotations

from pathlib import Path

from ..engine import database
from ..engine.job import Job

# No rider has this many rows, so every such stretch of them is dropped by the rule on legs a day.
CROWD_ROWS = 1_000_000


def split_crowds(files: list[Path], job: Job) -> list[list[Path]]:
    """A partition as it is, or else without its crowds, followed by those in stretches of time."""
    rows = database.parquet(files)
    with job.connection() as connection:
        if connection.sql(f"FROM {rows}").count("*").fetchall()[0][0] < 2 * CROWD_ROWS:
            return [files]
    folder = job.new_path()
    with job.connection(all_threads=True) as connection:
        statement = f"""
            CREATE TABLE crowds AS SELECT card_id FROM {rows} GROUP BY 1 HAVING count(*) >= {2 * CROWD_ROWS};
            CREATE TABLE stretches AS
            SELECT card_id, hour, (sum(n) OVER (PARTITION BY card_id ORDER BY hour DESC) - n) // {CROWD_ROWS} AS stretch,
                   sum(n) OVER (PARTITION BY card_id) // {CROWD_ROWS} AS whole
            FROM (SELECT card_id, board_time // 3600 AS hour, count(*) AS n
                  FROM {rows} SEMI JOIN crowds USING (card_id) GROUP BY ALL);
            SELECT count(*) FROM crowds
        """  # nosec B608
        with job.stage(None, 0):
            if not job.execute(connection, statement).fetchall()[0][0]:
                return [files]
            # A last, short stretch joins the one before it.
            statement = f"""
                COPY (SELECT own.*, if(whole IS NULL, 0, least(stretch, whole - 1) + 1)::INTEGER AS part FROM {rows} AS own
                LEFT JOIN stretches ON own.card_id = stretches.card_id AND own.board_time // 3600 IS NOT DISTINCT FROM hour)
                TO {database.literal(folder)} ({database.QUICK_PARQUET}, PARTITION_BY part)
            """  # nosec B608
            job.execute(connection, statement)
    for path in files:
        path.unlink()
    return [sorted(part.iterdir()) for part in sorted(folder.iterdir())]
