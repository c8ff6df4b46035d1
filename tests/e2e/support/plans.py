"""Finds the steps of a query plan whose cost grows with jobs, time or tenants."""

import re
from typing import NamedTuple

# These tables are as large as the policy, the price list, the hardware or the work in hand. All
# others grow.
SETTLED = {"accelerators", "assignments", "bids", "categories", "clusters", "funds",
           "import_parts", "instance_types", "last_stop", "models", "node_kinds", "nodes",
           "pending_restore", "pool", "providers", "steps"}

# One value of such a column has few rows, or rows that are all wanted.
FEW = {
    "job", "attempt", "application", "claim", "award", "hash", "job_group", "ancestor",
    "keys.user", "secrets.user", "users.tenant", "lineage.tenant", "evidence.tenant",
    "identities.tenant", "open_gpus.tenant", "reservation_months.reservation",
    "charges.reservation", "disputed_providers.id", "rates.instance_type",
}
# A tenant's month has few rows, and a provider's day.
FEW_TOGETHER = [{"tenant", "period"}, {"provider", "day"}]

# What is still open does not pile up. Nor does what has not ended, or is due and being dealt with.
OPEN_INDEXES = {"attempts_bound", "attempts_due", "attempts_open", "attempts_unanswered",
                "jobs_bound", "evidence_by_expiry", "outputs_by_review"}
OPEN_STATE = re.compile(r"state (= |IN \()'(assigned|open|pending|queued|under_review)'")

STEP = re.compile(r"(?:SCAN|SEARCH) (\w+)(?: USING (?:.*INDEX (\w+))?[^(]*(?:\((.*)\))?)?")
OPERAND = r"(?:\?\d*|[\w.]+(?: \+ \d+)?)"


class Step(NamedTuple):
    table: str
    name: str  # the table's, in the statement
    index: str
    equal: set
    below: set  # columns with an upper bound
    above: set
    is_sorted: bool


class Planner:
    def __init__(self, db):
        self.db = db
        self.tables = {name for name, in db.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'")}

    def key(self, table):
        return [name for name, in self.db.execute(
            "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])]

    def unique_keys(self, table):
        return [set(self.key(table)) or {"rowid"}] + [
            set(columns.split(",")) for columns, in self.db.execute(
                "SELECT group_concat(i.name) FROM pragma_index_list(?) l, pragma_index_info(l.name)"
                ' i WHERE l."unique" GROUP BY l.name', [table])]

    def table_named(self, name, sql):
        named = {name, *re.findall(rf"\b(\w+) {name}\b", sql)} & self.tables
        assert len(named) <= 1, f"give {named} aliases of their own in: {sql}"
        return named.pop() if named else None

    def steps(self, sql):
        values = [None] * max(map(int, re.findall(r"\?(\d+)", sql)), default=0)
        plan = self.db.execute(f"EXPLAIN QUERY PLAN {sql}", values).fetchall()
        sorts = {parent for _, parent, _, text in plan if "TEMP B-TREE" in text}
        for _, parent, _, text in plan:
            step = STEP.match(text)
            table = step and self.table_named(step[1], sql)
            if table and table not in SETTLED:
                # An automatic index is built from the whole table.
                terms = "" if "AUTOMATIC" in text else step[3] or ""
                terms = terms.replace("rowid", (self.key(table) or ["rowid"])[0])
                bound = (set(re.findall(rf"(\w+){sign}\?", terms)) for sign in "=<>")
                yield text, Step(table, step[1], step[2], *bound, parent in sorts)

    def finds_few(self, step):
        return (any(key <= step.equal for key in self.unique_keys(step.table) + FEW_TOGETHER)
                or any({column, f"{step.table}.{column}"} & FEW for column in step.equal))

    def is_window(self, step):
        """Between two entries, which the code keeps close or reads for a stream piece by piece."""
        return bool(step.above & step.below & {"entry", "id"})

    def scans(self, sql):
        return [text for text, step in self.steps(sql) if not (
            self.finds_few(step) or self.is_window(step) or reads_open_rows(step, sql)
            or stops_at_limit(step, sql))]


def reads_open_rows(step, sql):
    return (step.index in OPEN_INDEXES or "ends_at" in step.above
            or "state" in step.equal and OPEN_STATE.search(sql))


def stops_at_limit(step, sql):
    """Every row that the index gives is taken, in the index's order, up to a limit."""
    column = "|".join(step.equal | step.above | step.below)
    term = rf"(?:\w+\.)?(?:{column}) (?:[<>=]+|IS) {OPERAND}"
    source = rf"FROM {step.table}(?: {step.name})?(?: WHERE {term}(?: AND {term})*)?"
    # A function in the list may be an aggregate, which reads on. max(a, b) is not one.
    columns = r"SELECT (?:max\(\w+, \?\d+\))?[^()]*"
    shapes = [rf"{columns}{source}(?: ORDER BY [\w., ]+)? LIMIT ",
              rf"EXISTS \(SELECT 1 {source}\)",
              rf"SELECT (?:coalesce\()?(?:min|max)\(\w+\)[^()]*\)? {source}(?:$|\))"]
    return not step.is_sorted and any(re.search(shape, sql) for shape in shapes)
