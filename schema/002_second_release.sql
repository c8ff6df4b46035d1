-- The edition of the rules that the ledger has reached.
ALTER TABLE pool ADD COLUMN rules INTEGER NOT NULL DEFAULT 1;
-- And that under which a month was closed.
ALTER TABLE months ADD COLUMN rules INTEGER NOT NULL DEFAULT 1;

-- A charge is a quantity of an item, at a price, from a source.
CREATE TABLE new_charges (
    entry       INTEGER PRIMARY KEY,
    kind        TEXT NOT NULL, -- usage, reserved, idle, accepted, refund, retracted
    period      INTEGER NOT NULL, -- that it is booked in: months since January of the year 0
    mends       INTEGER,          -- the closed month that it would have fallen in
    tenant      TEXT NOT NULL,
    quota       TEXT NOT NULL,
    fund        TEXT,
    provider    TEXT NOT NULL,
    source      TEXT NOT NULL, -- attempt, or reservation for its idle time
    job         INTEGER REFERENCES jobs,
    attempt     INTEGER REFERENCES attempts,
    reservation TEXT REFERENCES reservations,
    item        TEXT NOT NULL,
    unit        TEXT NOT NULL,
    quantity    INTEGER NOT NULL, -- seconds of one instance, if the unit is instance-hour
    price       INTEGER NOT NULL, -- of one unit
    -- NULL and 0 unless the item is an instance type.
    cluster     TEXT,
    model       TEXT,
    instances   INTEGER NOT NULL,
    gpus        INTEGER NOT NULL,
    seconds     INTEGER AS (quantity / instances),
    from_at     INTEGER NOT NULL,
    to_at       INTEGER NOT NULL,
    subsidy_bp  INTEGER NOT NULL,
    gpu_s       INTEGER NOT NULL,
    gross       INTEGER NOT NULL,
    subsidy     INTEGER NOT NULL
) STRICT;

INSERT INTO new_charges
SELECT entry, kind, period, mends, tenant, quota, fund, provider,
       iif(attempt IS NULL, 'reservation', 'attempt'), job, attempt, reservation,
       instance_type, 'instance-hour', seconds * instances, rate, cluster, model, instances, gpus,
       from_at, to_at, subsidy_bp, gpu_s, gross, subsidy
FROM charges;

DROP TABLE charges;
ALTER TABLE new_charges RENAME TO charges;
CREATE INDEX charges_by_job ON charges (job) WHERE job IS NOT NULL;
CREATE INDEX charges_by_tenant ON charges (tenant);
CREATE INDEX charges_by_provider ON charges (provider);
CREATE INDEX charges_idle ON charges (reservation) WHERE source = 'reservation';

-- Copied and not renamed, since each rename reads the whole schema, in every replay too.
CREATE TABLE old_lines AS SELECT * FROM statement_lines;
DROP TABLE statement_lines;
CREATE TABLE statement_lines (
    provider   TEXT NOT NULL,
    period     INTEGER NOT NULL,
    tenant     TEXT NOT NULL,
    mends      INTEGER NOT NULL, -- 0 for none, since a key cannot be NULL
    quota      TEXT NOT NULL,
    fund       TEXT NOT NULL, -- '' for none
    item       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    price      INTEGER NOT NULL,
    subsidy_bp INTEGER NOT NULL,
    quantity   INTEGER NOT NULL,
    gpu_s      INTEGER NOT NULL,
    gross      INTEGER NOT NULL,
    subsidy    INTEGER NOT NULL CHECK (subsidy = 0 OR subsidy_bp > 0),
    last_entry INTEGER NOT NULL, -- of its last charge: no export of the month need read further
    PRIMARY KEY (provider, period, tenant, mends, quota, fund, item, kind, price, subsidy_bp)
) STRICT, WITHOUT ROWID;

INSERT INTO statement_lines
SELECT old_lines.*, last FROM old_lines NATURAL JOIN (
    SELECT provider, period, tenant, coalesce(mends, 0) AS mends, quota, coalesce(fund, '') AS fund,
           item AS instance_type, kind, price AS rate, subsidy_bp, max(entry) AS last
    FROM charges GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
DROP TABLE old_lines;

-- What the open attempts of a tenant hold on an award, in parts of a GPU. No row is 0.
CREATE TABLE open_gpus (
    tenant TEXT NOT NULL,
    award  TEXT NOT NULL,
    parts  INTEGER NOT NULL,
    PRIMARY KEY (tenant, award)
) STRICT, WITHOUT ROWID;
CREATE INDEX open_gpus_by_award ON open_gpus (award);

INSERT INTO open_gpus
SELECT a.tenant, q.award, sum(a.gpus * a.parts)
FROM attempts a JOIN jobs j ON j.id = a.job JOIN quotas q ON q.id = j.quota
WHERE a.closed_at IS NULL GROUP BY 1, 2;

-- A reservation that was cancelled before it began has an empty term, and is in nobody's way.
DROP INDEX reservations_by_end;
DROP INDEX reservations_by_cluster;
CREATE INDEX reservations_by_end ON reservations (tenant, ends_at) WHERE ends_at > starts_at;
CREATE INDEX reservations_by_cluster ON reservations (provider, cluster, model, ends_at)
WHERE ends_at > starts_at;

ALTER TABLE notices ADD COLUMN provider TEXT; -- that it is for, in place of a tenant
CREATE INDEX notices_by_provider ON notices (provider) WHERE provider IS NOT NULL;

CREATE INDEX disputes_by_job ON disputes (job);
CREATE INDEX disputes_by_reservation ON disputes (reservation);

-- Whom a dispute is against: those who had made its charges when it was opened.
CREATE TABLE disputed_providers (
    id       INTEGER NOT NULL REFERENCES disputes,
    provider TEXT NOT NULL,
    may_read INTEGER NOT NULL DEFAULT 0, -- its words, which under rules 1 were not written for it
    PRIMARY KEY (id, provider)
) STRICT, WITHOUT ROWID;
CREATE INDEX disputed_providers_by_provider ON disputed_providers (provider);

INSERT INTO disputed_providers (id, provider)
SELECT d.id, c.provider FROM disputes d JOIN charges c ON c.entry = d.charge
UNION
SELECT d.id, c.provider FROM disputes d JOIN charges c ON c.job = d.job AND c.entry < d.id
WHERE d.charge IS NULL;

-- Work that has steps left, in the order of their turns.
CREATE TABLE steps (
    turn            INTEGER PRIMARY KEY,
    cause           INTEGER NOT NULL, -- the input that began it
    kind            TEXT NOT NULL,
    holds_placement INTEGER NOT NULL,
    -- Who asked for it, if anyone did.
    key             TEXT,
    user            TEXT,
    role            TEXT,
    tenant          TEXT,
    provider        TEXT,
    state           TEXT NOT NULL -- JSON
) STRICT;

-- A long import, in the parts that its steps take.
CREATE TABLE import_parts (
    cause  INTEGER NOT NULL,
    number INTEGER NOT NULL,
    lines  TEXT NOT NULL, -- each a row's place in the sheet, and as JSON the row, or later its result
    PRIMARY KEY (cause, number)
) STRICT;

-- So that the fleet is counted without reading each node.
ALTER TABLE node_kinds ADD COLUMN nodes_down INTEGER NOT NULL DEFAULT 0;
UPDATE node_kinds SET nodes_down = down.nodes
FROM (SELECT model, provider, cluster, coalesce(fabric, '') AS fabric, gpus, count(*) AS nodes
      FROM nodes WHERE state = 'down' GROUP BY 1, 2, 3, 4, 5) AS down
WHERE (down.model, down.provider, down.cluster, down.fabric, down.gpus) = (node_kinds.model,
    node_kinds.provider, node_kinds.cluster, node_kinds.fabric, node_kinds.gpus);

-- Each time that the pool was put back to an earlier point.
CREATE TABLE restores (
    entry INTEGER PRIMARY KEY,
    at    INTEGER NOT NULL,
    until INTEGER NOT NULL
) STRICT;
ALTER TABLE jobs ADD COLUMN held_until INTEGER; -- by a restore, unless its tenant confirms it

-- The attempts that stand for those that a restore lost.
CREATE TABLE recalled (
    attempt   INTEGER PRIMARY KEY REFERENCES attempts,
    provider  TEXT NOT NULL,
    seal      TEXT NOT NULL,
    known_job INTEGER, -- that it was an attempt of, unless that was lost too
    UNIQUE (provider, seal)
) STRICT;

CREATE INDEX clusters_by_region ON clusters (region);
CREATE INDEX attempts_by_provider ON attempts (provider);
CREATE INDEX charges_refunded ON charges (reservation) WHERE kind = 'refund';

-- From its date the instance type is not on offer. Its prices are those of the rate that it ended.
ALTER TABLE rates ADD COLUMN retired INTEGER NOT NULL DEFAULT 0;
CREATE INDEX instance_types_by_spelling ON instance_types (id COLLATE NOCASE);

-- Set in the row of an award's end, whose amounts are what that award's quotas have left over.
ALTER TABLE awards ADD COLUMN ended_award TEXT;
CREATE UNIQUE INDEX awards_by_ended ON awards (ended_award) WHERE ended_award IS NOT NULL;

-- The key that signed for this one, or for its invitation. It is not known under rules 1.
ALTER TABLE keys ADD COLUMN enrolled_with TEXT;
CREATE INDEX keys_by_enroller ON keys (enrolled_with, kind, state, expires_at);
ALTER TABLE users ADD COLUMN moved_entry INTEGER; -- that last moved it to another tenant

-- From here on, the daemon's own tables.

-- When each key last signed a request, as far as that has been saved.
CREATE TABLE key_uses (
    public_key TEXT PRIMARY KEY,
    at         INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A restore that the ledger does not tell of yet.
CREATE TABLE pending_restore (one INTEGER PRIMARY KEY CHECK (one = 1)) STRICT;

-- When a real pool's daemon last stopped cleanly, by the time that it trusted.
CREATE TABLE last_stop (
    one INTEGER PRIMARY KEY CHECK (one = 1),
    at  INTEGER NOT NULL
) STRICT;
