-- Money is in minor units, percents in basis points (_bp), times and durations in seconds.
-- The numbers of jobs, attempts, charges and flags are those of the entries that made them.

CREATE TABLE ledger (
    entry INTEGER PRIMARY KEY,
    at    INTEGER NOT NULL,
    line  TEXT NOT NULL
) STRICT;

-- An insert must extend the ledger. That also stops INSERT OR REPLACE, which deletes unseen.
-- FAIL, because a statement that may ABORT first copies each page that it changes.
CREATE TRIGGER ledger_only_grows BEFORE INSERT ON ledger
WHEN NEW.entry != coalesce((SELECT max(entry) FROM ledger) + 1, 0)
BEGIN SELECT RAISE(FAIL, 'the ledger only grows'); END;
CREATE TRIGGER ledger_never_changes BEFORE UPDATE ON ledger
BEGIN SELECT RAISE(ABORT, 'the ledger only grows'); END;
CREATE TRIGGER ledger_never_shrinks BEFORE DELETE ON ledger
BEGIN SELECT RAISE(ABORT, 'the ledger only grows'); END;

-- The Merkle hash of the 2^level entries from position × 2^level on.
CREATE TABLE subtrees (
    level    INTEGER NOT NULL,
    position INTEGER NOT NULL,
    hash     BLOB NOT NULL,
    PRIMARY KEY (level, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE pool (
    one          INTEGER PRIMARY KEY CHECK (one = 1),
    id           TEXT NOT NULL,
    ledger_key   TEXT NOT NULL,
    salt_seed    TEXT NOT NULL,
    clock        INTEGER, -- a rehearsal's; NULL in a real pool
    policy_entry INTEGER NOT NULL
) STRICT;

CREATE TABLE policies (
    entry  INTEGER PRIMARY KEY,
    policy TEXT NOT NULL
) STRICT;

-- The current policy's, so that queries can join them.
CREATE TABLE categories (
    id         TEXT PRIMARY KEY,
    shares     INTEGER NOT NULL,
    individual INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE timers (
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL,
    due_at  INTEGER NOT NULL,
    PRIMARY KEY (kind, subject)
) STRICT, WITHOUT ROWID;
CREATE INDEX timers_due ON timers (due_at);

CREATE TABLE providers (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    state      TEXT NOT NULL, -- empanelled, suspended, ended
    starts_at  INTEGER NOT NULL,
    ends_at    INTEGER,
    created_at INTEGER NOT NULL,
    -- Its record: how many of its attempts came to each.
    started      INTEGER NOT NULL DEFAULT 0,
    started_late INTEGER NOT NULL DEFAULT 0,
    withdrawn    INTEGER NOT NULL DEFAULT 0,
    declined     INTEGER NOT NULL DEFAULT 0,
    node_failed  INTEGER NOT NULL DEFAULT 0,
    lost         INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TABLE models (
    id       TEXT PRIMARY KEY,
    fraction TEXT,            -- '3/7' for a slice
    parts    INTEGER NOT NULL -- the same in 840ths of a GPU
) STRICT, WITHOUT ROWID;

-- Administrators' figures, in place of the embedded catalogue's. NULL is unknown.
CREATE TABLE accelerators (
    model      TEXT PRIMARY KEY,
    tflops     INTEGER CHECK (tflops > 0),
    memory_gb  INTEGER CHECK (memory_gb > 0),
    watts      INTEGER CHECK (watts > 0),
    mig_slices INTEGER,
    note       TEXT
) STRICT, WITHOUT ROWID;

CREATE TABLE instance_types (
    id    TEXT PRIMARY KEY,
    model TEXT NOT NULL REFERENCES models,
    gpus  INTEGER NOT NULL CHECK (gpus > 0)
) STRICT, WITHOUT ROWID;
CREATE INDEX instance_types_by_model ON instance_types (model, gpus);

CREATE TABLE rates (
    entry          INTEGER PRIMARY KEY,
    instance_type  TEXT NOT NULL REFERENCES instance_types,
    effective_from INTEGER NOT NULL,
    on_demand      INTEGER NOT NULL CHECK (on_demand >= 0),
    reserved_1m    INTEGER,
    reserved_6m    INTEGER,
    reserved_12m   INTEGER
) STRICT;
CREATE INDEX rates_by_date ON rates (instance_type, effective_from);

CREATE TABLE bids (
    provider      TEXT NOT NULL REFERENCES providers,
    instance_type TEXT NOT NULL REFERENCES instance_types,
    on_demand     INTEGER NOT NULL,
    reserved_1m   INTEGER,
    reserved_6m   INTEGER,
    reserved_12m  INTEGER,
    PRIMARY KEY (provider, instance_type)
) STRICT, WITHOUT ROWID;

CREATE TABLE clusters (
    provider   TEXT NOT NULL REFERENCES providers,
    id         TEXT NOT NULL,
    region     TEXT NOT NULL,
    features   TEXT NOT NULL, -- JSON array
    max_time_limit_s INTEGER,
    extendable INTEGER NOT NULL,
    chooses_nodes INTEGER NOT NULL, -- its own scheduler may run an attempt on other nodes
    node_count INTEGER NOT NULL,
    gpus       INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    version    INTEGER NOT NULL DEFAULT 0, -- the last entry that changed what its agent must do
    PRIMARY KEY (provider, id)
) STRICT, WITHOUT ROWID;

-- A machine with GPUs of two models, whole ones and slices say, is two rows.
CREATE TABLE nodes (
    provider TEXT NOT NULL,
    cluster  TEXT NOT NULL,
    name     TEXT NOT NULL,
    model    TEXT NOT NULL REFERENCES models,
    gpus     INTEGER NOT NULL CHECK (gpus >= 0),
    fabric   TEXT, -- the nodes that name none share one
    state    TEXT NOT NULL, -- up, draining, down
    PRIMARY KEY (provider, cluster, name, model)
) STRICT, WITHOUT ROWID;

-- The nodes counted by kind, whatever their state, so that accepting a job need not read them all.
CREATE TABLE node_kinds (
    model    TEXT NOT NULL,
    provider TEXT NOT NULL,
    cluster  TEXT NOT NULL,
    fabric   TEXT NOT NULL,
    gpus     INTEGER NOT NULL,
    nodes    INTEGER NOT NULL,
    PRIMARY KEY (model, provider, cluster, fabric, gpus)
) STRICT, WITHOUT ROWID;
CREATE INDEX node_kinds_by_cluster ON node_kinds (provider, cluster);

CREATE TABLE tenants (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    category   TEXT NOT NULL,
    parent     TEXT REFERENCES tenants,
    shares     INTEGER, -- NULL: its category's
    max_gpus   INTEGER, -- in whole GPUs, with those below it; a slice counts as its fraction
    region     TEXT,    -- the only one where its jobs, and those below, may run
    state      TEXT NOT NULL, -- pending, active, suspended
    created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX tenants_by_parent ON tenants (parent);

-- Each name that a tenant or provider has had, from the entry that gave it.
CREATE TABLE names (
    owner TEXT NOT NULL, -- tenant, provider
    id    TEXT NOT NULL,
    entry INTEGER NOT NULL,
    name  TEXT NOT NULL,
    PRIMARY KEY (owner, id, entry)
) STRICT, WITHOUT ROWID;

-- Each tenant with itself (distance 0) and with everything above it.
CREATE TABLE lineage (
    tenant   TEXT NOT NULL REFERENCES tenants,
    ancestor TEXT NOT NULL REFERENCES tenants,
    distance INTEGER NOT NULL,
    PRIMARY KEY (tenant, ancestor)
) STRICT, WITHOUT ROWID;
CREATE INDEX lineage_by_ancestor ON lineage (ancestor);

CREATE TABLE users (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    tenant     TEXT REFERENCES tenants,
    provider   TEXT REFERENCES providers,
    shares     INTEGER NOT NULL,
    state      TEXT NOT NULL, -- active, suspended
    created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX users_by_tenant ON users (tenant);
CREATE INDEX users_by_provider ON users (provider);
CREATE INDEX users_by_role ON users (role);

CREATE TABLE keys (
    public_key    TEXT PRIMARY KEY,
    user          TEXT NOT NULL REFERENCES users,
    kind          TEXT NOT NULL, -- key, invitation
    label         TEXT,
    state         TEXT NOT NULL, -- active, revoked, used
    enrolled_by   TEXT REFERENCES users,
    entry         INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    expires_at    INTEGER,
    revoked_at    INTEGER,
    revoked_entry INTEGER -- the request that revoked it or used it up
) STRICT, WITHOUT ROWID;
CREATE INDEX keys_by_user ON keys (user);

-- A tenant's latest claim to qualify, and what a reviewer last verified.
CREATE TABLE registrations (
    tenant            TEXT PRIMARY KEY REFERENCES tenants,
    state             TEXT NOT NULL, -- pending, verified, refused, expired
    category          TEXT NOT NULL,
    grounds           TEXT NOT NULL,
    evidence          TEXT NOT NULL, -- a salted digest
    opened_at         INTEGER NOT NULL,
    submitted_at      INTEGER NOT NULL,
    submissions       INTEGER NOT NULL,
    expires_at        INTEGER, -- NULL once it has been verified
    decided_by        TEXT,
    reason            TEXT,
    verified_category TEXT,
    verified_grounds  TEXT,
    eligible_until    INTEGER -- NULL until it has been verified
) STRICT, WITHOUT ROWID;
CREATE INDEX registrations_by_state ON registrations (state);
CREATE INDEX registrations_by_opening ON registrations (opened_at);

CREATE TABLE funds (
    id         TEXT PRIMARY KEY,
    budget     INTEGER NOT NULL,
    committed  INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    CHECK (committed BETWEEN 0 AND budget)
) STRICT, WITHOUT ROWID;

CREATE TABLE quotas (
    id           TEXT PRIMARY KEY,
    tenant       TEXT NOT NULL REFERENCES tenants,
    parent       TEXT REFERENCES quotas, -- that it was passed down from
    award        TEXT NOT NULL,          -- the top of that line, or itself
    starts_at    INTEGER NOT NULL,
    ends_at      INTEGER NOT NULL,
    ended        INTEGER NOT NULL, -- its timer has fired
    lapsed       INTEGER NOT NULL, -- and that was its lapse
    limit_gpu_s  INTEGER NOT NULL,
    subsidy_bp   INTEGER NOT NULL,
    subsidy_cap  INTEGER NOT NULL,
    fund         TEXT REFERENCES funds,
    used_gpu_s   INTEGER NOT NULL DEFAULT 0 CHECK (used_gpu_s >= 0),
    held_gpu_s   INTEGER NOT NULL DEFAULT 0 CHECK (held_gpu_s >= 0),
    subsidy_used INTEGER NOT NULL DEFAULT 0 CHECK (subsidy_used >= 0),
    subsidy_held INTEGER NOT NULL DEFAULT 0 CHECK (subsidy_held >= 0),
    gross        INTEGER NOT NULL DEFAULT 0,
    models       TEXT, -- JSON array; NULL allows any
    providers    TEXT, -- the same
    max_gpus     INTEGER,
    lapses_at    INTEGER,
    loses_idle   INTEGER NOT NULL,
    plan         TEXT, -- JSON array of percents; NULL is an even use
    lost_gpu_s   INTEGER NOT NULL, -- idle, and no longer in its limit
    warned_gpu_s INTEGER NOT NULL DEFAULT 0, -- the most that its next check can take
    -- The highest threshold of use that has had its notice.
    told_hours_bp   INTEGER NOT NULL,
    told_subsidy_bp INTEGER NOT NULL,
    CHECK (used_gpu_s + held_gpu_s <= limit_gpu_s),
    CHECK (subsidy_used + subsidy_held <= subsidy_cap)
) STRICT, WITHOUT ROWID;
CREATE INDEX quotas_by_tenant ON quotas (tenant);
CREATE INDEX quotas_by_end ON quotas (tenant, ends_at);
CREATE INDEX quotas_by_award ON quotas (award);
CREATE INDEX quotas_by_fund ON quotas (fund);

-- The public register. A change has the hours and the subsidy that it added, which may be negative.
CREATE TABLE awards (
    number       INTEGER PRIMARY KEY,
    kind         TEXT NOT NULL, -- application, top_up, grant, change
    awarded_at   INTEGER NOT NULL,
    organisation TEXT NOT NULL REFERENCES tenants, -- the top of the tenant's tree
    category     TEXT NOT NULL,                    -- the organisation's, at that moment
    models       TEXT, -- JSON array; NULL allows any
    gpus         INTEGER,
    gpu_s        INTEGER NOT NULL,
    starts_at    INTEGER NOT NULL,
    ends_at      INTEGER NOT NULL,
    bill         INTEGER,
    subsidy_bp   INTEGER NOT NULL,
    subsidy      INTEGER NOT NULL,
    exception_bp INTEGER
) STRICT;

-- A row is the latest revision.
CREATE TABLE applications (
    id           INTEGER PRIMARY KEY,
    revision     INTEGER NOT NULL,
    tenant       TEXT NOT NULL REFERENCES tenants,
    organisation TEXT NOT NULL REFERENCES tenants, -- the top of its tree
    category     TEXT NOT NULL,                    -- the organisation's, when it applied
    state        TEXT NOT NULL,
    is_open      INTEGER AS (state IN ('under_review', 'changes_requested', 'awaiting_admin')),
    waits_for    TEXT,
    -- What was asked for.
    form         TEXT NOT NULL, -- JSON object
    purpose      TEXT NOT NULL,
    renews       TEXT REFERENCES quotas,
    tops_up      TEXT REFERENCES quotas,
    submitted_at INTEGER NOT NULL,
    starts_at    INTEGER,
    ends_at      INTEGER NOT NULL,
    gpu_s        INTEGER NOT NULL CHECK (gpu_s > 0),
    gpus         INTEGER NOT NULL,
    gpu_amount   INTEGER NOT NULL,
    other_amount INTEGER NOT NULL,
    subsidy_bp   INTEGER NOT NULL,
    subsidy      INTEGER NOT NULL,
    -- Its route, as the policy then stood.
    route        TEXT NOT NULL,
    decided_by   TEXT NOT NULL,
    route_reason TEXT NOT NULL,
    route_fund   TEXT,
    quorum       INTEGER NOT NULL,
    due_at       INTEGER,
    by_round     INTEGER NOT NULL, -- the decision waits for due_at, instead of being promised by it
    -- What was decided.
    exception_bp     INTEGER,
    exception_reason TEXT,
    decided_at       INTEGER,
    approved_gpu_s   INTEGER CHECK (approved_gpu_s <= gpu_s),
    approved_gpus    INTEGER CHECK (approved_gpus <= gpus),
    approved_bp      INTEGER CHECK (approved_bp <= subsidy_bp),
    approved_subsidy INTEGER CHECK (approved_subsidy <= subsidy),
    awarded_at       INTEGER,
    quota            TEXT REFERENCES quotas,
    fund             TEXT REFERENCES funds
) STRICT;
CREATE INDEX applications_by_tenant ON applications (tenant);
CREATE INDEX applications_by_organisation ON applications (organisation);
CREATE INDEX applications_by_state ON applications (state);

-- A line has an instance type and all that prices it, or else a description.
CREATE TABLE bill_lines (
    application   INTEGER NOT NULL,
    position      INTEGER NOT NULL,
    instance_type TEXT,
    model         TEXT,
    term          TEXT,
    instances     INTEGER,
    hours         INTEGER,
    rate          INTEGER,
    description   TEXT,
    amount        INTEGER NOT NULL,
    PRIMARY KEY (application, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE votes (
    entry       INTEGER PRIMARY KEY,
    application INTEGER NOT NULL REFERENCES applications,
    revision    INTEGER NOT NULL,
    reviewer    TEXT NOT NULL REFERENCES users,
    verdict     TEXT NOT NULL, -- approve, changes, refuse
    reason      TEXT NOT NULL,
    gpu_s       INTEGER,
    gpus        INTEGER,
    subsidy_bp  INTEGER,
    counts      INTEGER NOT NULL DEFAULT 1, -- 0 once struck by a declared interest
    cast_at     INTEGER NOT NULL,
    UNIQUE (application, revision, reviewer)
) STRICT;

CREATE TABLE interests (
    entry        INTEGER PRIMARY KEY,
    reviewer     TEXT NOT NULL REFERENCES users,
    tenant       TEXT NOT NULL REFERENCES tenants,
    organisation TEXT NOT NULL REFERENCES tenants,
    reason       TEXT NOT NULL,
    declared_at  INTEGER NOT NULL,
    UNIQUE (reviewer, organisation)
) STRICT;
CREATE INDEX interests_by_reviewer ON interests (reviewer);

CREATE TABLE reservations (
    id             TEXT PRIMARY KEY,
    tenant         TEXT NOT NULL REFERENCES tenants,
    quota          TEXT NOT NULL REFERENCES quotas,
    provider       TEXT NOT NULL,
    cluster        TEXT NOT NULL,
    model          TEXT NOT NULL,
    instance_type  TEXT NOT NULL,
    instances      INTEGER NOT NULL,
    gpus           INTEGER NOT NULL, -- of all its instances
    rate           INTEGER NOT NULL,
    parts          INTEGER NOT NULL,
    months         INTEGER NOT NULL,
    subsidy_bp     INTEGER NOT NULL,
    starts_at      INTEGER NOT NULL,
    ends_at        INTEGER NOT NULL, -- its start, if it was cancelled
    billed_until   INTEGER NOT NULL, -- for idle time
    booked_gpu_s   INTEGER NOT NULL,
    booked_gross   INTEGER NOT NULL,
    booked_subsidy INTEGER NOT NULL, -- if all of it is used
    used_gpu_s     INTEGER NOT NULL DEFAULT 0,
    used_gross     INTEGER NOT NULL DEFAULT 0,
    subsidy        INTEGER NOT NULL DEFAULT 0,
    idle_gpu_s     INTEGER NOT NULL DEFAULT 0,
    idle_gross     INTEGER NOT NULL DEFAULT 0,
    -- What it holds on its quota, and what its open jobs hold on it.
    held_gpu_s     INTEGER NOT NULL DEFAULT 0 CHECK (held_gpu_s >= 0),
    held_subsidy   INTEGER NOT NULL DEFAULT 0,
    jobs_gpu_s     INTEGER NOT NULL DEFAULT 0 CHECK (jobs_gpu_s >= 0),
    jobs_subsidy   INTEGER NOT NULL DEFAULT 0 CHECK (jobs_subsidy BETWEEN 0 AND held_subsidy)
) STRICT, WITHOUT ROWID;
CREATE INDEX reservations_by_tenant ON reservations (tenant);
CREATE INDEX reservations_by_provider ON reservations (provider);
CREATE INDEX reservations_by_end ON reservations (tenant, ends_at);
CREATE INDEX reservations_by_cluster ON reservations (provider, cluster, model, ends_at);

-- The sums of a reservation's charges, used and idle together.
CREATE TABLE reservation_months (
    reservation TEXT NOT NULL REFERENCES reservations,
    period      INTEGER NOT NULL,
    instance_s  INTEGER NOT NULL,
    gpu_s       INTEGER NOT NULL,
    gross       INTEGER NOT NULL,
    PRIMARY KEY (reservation, period)
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
    id                 INTEGER PRIMARY KEY,
    tenant             TEXT NOT NULL REFERENCES tenants,
    user               TEXT NOT NULL REFERENCES users,
    quota              TEXT NOT NULL REFERENCES quotas,
    reservation        TEXT REFERENCES reservations,
    state              TEXT NOT NULL,
    cancel_requested   INTEGER NOT NULL DEFAULT 0,
    submitted_at       INTEGER NOT NULL,
    queued_at          INTEGER NOT NULL, -- when it last joined the queue
    started_at         INTEGER,
    ended_at           INTEGER,
    ended_entry        INTEGER,
    exit_code          INTEGER,
    -- Where it last ran, and so has its checkpoints.
    home_provider      TEXT,
    home_cluster       TEXT,
    offer              INTEGER NOT NULL, -- the position of the last one placed, or else the dearest
    -- The terms of the moment it was accepted, or last extended.
    time_limit_s       INTEGER NOT NULL,
    subsidy_bp         INTEGER NOT NULL,
    max_gpu_s          INTEGER NOT NULL,
    max_gross          INTEGER NOT NULL,
    max_subsidy        INTEGER NOT NULL,
    -- The running totals, exact and then rounded. Until it ends, a job holds max less charged.
    charged_s          INTEGER NOT NULL DEFAULT 0 CHECK (charged_s BETWEEN 0 AND time_limit_s),
    part_s             INTEGER NOT NULL DEFAULT 0,
    rate_s             INTEGER NOT NULL DEFAULT 0,
    gpu_s              INTEGER NOT NULL DEFAULT 0 CHECK (gpu_s BETWEEN 0 AND max_gpu_s),
    gross              INTEGER NOT NULL DEFAULT 0 CHECK (gross BETWEEN 0 AND max_gross),
    subsidy            INTEGER NOT NULL DEFAULT 0 CHECK (subsidy BETWEEN 0 AND max_subsidy),
    -- What accepted flags and refunds have added to those, and the sums of all its charges.
    corrected_s        INTEGER NOT NULL DEFAULT 0,
    corrected_gpu_s    INTEGER NOT NULL DEFAULT 0,
    corrected_gross    INTEGER NOT NULL DEFAULT 0,
    corrected_subsidy  INTEGER NOT NULL DEFAULT 0,
    net_gpu_s          INTEGER AS (gpu_s + corrected_gpu_s) CHECK (net_gpu_s >= 0),
    net_gross          INTEGER AS (gross + corrected_gross),
    net_subsidy        INTEGER AS (subsidy + corrected_subsidy)
                       CHECK (net_subsidy BETWEEN 0 AND net_gross),
    -- What was asked for.
    name               TEXT,
    job_group          TEXT,
    array_index        INTEGER,
    priority           INTEGER NOT NULL,
    region             TEXT,
    provider           TEXT,
    cluster            TEXT,
    preemptible        INTEGER NOT NULL,
    allow_unsubsidised INTEGER NOT NULL,
    features           TEXT NOT NULL, -- JSON array, with those that an image needs
    image              TEXT,
    secrets            TEXT NOT NULL, -- JSON array
    command            TEXT NOT NULL, -- JSON array
    env                TEXT NOT NULL  -- JSON object
) STRICT;
CREATE INDEX jobs_by_tenant ON jobs (tenant);
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX jobs_bound ON jobs (reservation) WHERE reservation IS NOT NULL AND ended_at IS NULL;
CREATE INDEX jobs_by_group ON jobs (job_group, tenant) WHERE job_group IS NOT NULL;

-- One for each model that a job accepts.
CREATE TABLE offers (
    job           INTEGER NOT NULL REFERENCES jobs,
    position      INTEGER NOT NULL,
    model         TEXT NOT NULL,
    instance_type TEXT NOT NULL,
    gpus          INTEGER NOT NULL,
    instances     INTEGER NOT NULL,
    rate          INTEGER NOT NULL, -- after any discount
    parts         INTEGER NOT NULL, -- of each GPU, as in models
    weight        INTEGER NOT NULL, -- of the whole job, in fair-share usage
    PRIMARY KEY (job, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE extensions (
    job   INTEGER NOT NULL REFERENCES jobs,
    entry INTEGER NOT NULL,
    PRIMARY KEY (job, entry)
) STRICT, WITHOUT ROWID;

CREATE TABLE attempts (
    id            INTEGER PRIMARY KEY,
    job           INTEGER NOT NULL REFERENCES jobs,
    tenant        TEXT NOT NULL,
    user          TEXT NOT NULL,
    provider      TEXT NOT NULL,
    cluster       TEXT NOT NULL,
    model         TEXT NOT NULL,
    gpus          INTEGER NOT NULL,
    instance_type TEXT NOT NULL,
    instances     INTEGER NOT NULL,
    rate          INTEGER NOT NULL,
    parts         INTEGER NOT NULL,
    weight        INTEGER NOT NULL,
    reservation   TEXT,
    time_limit_s  INTEGER NOT NULL, -- what the job had left
    assigned_at   INTEGER NOT NULL,
    state         TEXT NOT NULL, -- assigned, running, closed
    due_at        INTEGER NOT NULL, -- when it is withdrawn or lost, unless it closes first
    stop_by       INTEGER, -- when charging ends
    stop_reason   TEXT,
    warned_at     INTEGER, -- of idle GPUs
    closed_at     INTEGER,
    outcome       TEXT,
    exit_code     INTEGER,
    -- What its provider has reported.
    started_at    INTEGER,
    through       INTEGER,
    run_s         INTEGER NOT NULL DEFAULT 0, -- by the last report that counted
    claimed_s     INTEGER NOT NULL DEFAULT 0, -- the most that any report has claimed
    charged_s     INTEGER NOT NULL DEFAULT 0 CHECK (charged_s BETWEEN 0 AND time_limit_s),
    seal          TEXT NOT NULL,
    sealed        INTEGER NOT NULL DEFAULT 0, -- a report has carried the seal
    answered      INTEGER NOT NULL DEFAULT 0, -- a final report has come
    nodes         TEXT NOT NULL -- JSON array of {name, gpus}
) STRICT;
CREATE INDEX attempts_by_job ON attempts (job);
CREATE INDEX attempts_unanswered ON attempts (provider, cluster) WHERE NOT answered;
CREATE INDEX attempts_bound ON attempts (reservation)
WHERE reservation IS NOT NULL AND closed_at IS NULL;
CREATE INDEX attempts_due ON attempts (due_at) WHERE closed_at IS NULL;
CREATE INDEX attempts_closed ON attempts (closed_at) WHERE closed_at IS NOT NULL;
CREATE INDEX attempts_open ON attempts (tenant) WHERE closed_at IS NULL;

-- The GPUs that open attempts hold. A row outlives its node's removal from the inventory.
CREATE TABLE assignments (
    attempt  INTEGER NOT NULL REFERENCES attempts,
    provider TEXT NOT NULL,
    cluster  TEXT NOT NULL,
    node     TEXT NOT NULL,
    model    TEXT NOT NULL,
    gpus     INTEGER NOT NULL CHECK (gpus > 0),
    PRIMARY KEY (provider, cluster, node, model, attempt)
) STRICT, WITHOUT ROWID;
CREATE INDEX assignments_by_attempt ON assignments (attempt);

CREATE TABLE charges (
    entry         INTEGER PRIMARY KEY,
    kind          TEXT NOT NULL, -- usage, reserved, idle, accepted, refund, retracted
    period        INTEGER NOT NULL, -- that it is booked in: months since January of the year 0
    mends         INTEGER,          -- the closed month that it would have fallen in
    tenant        TEXT NOT NULL,
    quota         TEXT NOT NULL,
    fund          TEXT,
    provider      TEXT NOT NULL,
    cluster       TEXT NOT NULL,
    reservation   TEXT REFERENCES reservations,
    job           INTEGER REFERENCES jobs,
    attempt       INTEGER REFERENCES attempts,
    model         TEXT NOT NULL,
    instance_type TEXT NOT NULL,
    instances     INTEGER NOT NULL,
    gpus          INTEGER NOT NULL,
    rate          INTEGER NOT NULL,
    subsidy_bp    INTEGER NOT NULL,
    from_at       INTEGER NOT NULL,
    to_at         INTEGER NOT NULL,
    seconds       INTEGER NOT NULL, -- negative when they are taken back
    gpu_s         INTEGER NOT NULL,
    gross         INTEGER NOT NULL,
    subsidy       INTEGER NOT NULL
) STRICT;
CREATE INDEX charges_by_job ON charges (job) WHERE job IS NOT NULL;
CREATE INDEX charges_by_tenant ON charges (tenant);
CREATE INDEX charges_idle ON charges (reservation) WHERE job IS NULL;

-- The sums of the charges, by where they ran and by whose they were.
CREATE TABLE provider_months (
    period   INTEGER NOT NULL,
    provider TEXT NOT NULL,
    model    TEXT NOT NULL,
    fund     TEXT NOT NULL, -- '' for none, since a key cannot be NULL
    region   TEXT NOT NULL, -- the cluster's, when the charge was recorded
    gpu_s    INTEGER NOT NULL,
    gross    INTEGER NOT NULL,
    subsidy  INTEGER NOT NULL,
    PRIMARY KEY (period, provider, model, fund, region)
) STRICT, WITHOUT ROWID;

CREATE TABLE award_months (
    period       INTEGER NOT NULL,
    award        TEXT NOT NULL, -- the quota's
    fund         TEXT NOT NULL,
    category     TEXT NOT NULL, -- the organisation's, when the charge was recorded
    organisation TEXT NOT NULL, -- the top of the tenant's tree
    gpu_s        INTEGER NOT NULL,
    gross        INTEGER NOT NULL,
    subsidy      INTEGER NOT NULL,
    PRIMARY KEY (period, award, fund, category)
) STRICT, WITHOUT ROWID;

-- The same by day of pool time, counted from 1970. A charge is spread over the days of its span.
CREATE TABLE quota_days (
    quota   TEXT NOT NULL,
    day     INTEGER NOT NULL,
    gpu_s   INTEGER NOT NULL,
    subsidy INTEGER NOT NULL,
    PRIMARY KEY (quota, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE work_days (
    day        INTEGER NOT NULL,
    provider   TEXT NOT NULL,
    model      TEXT NOT NULL,
    busy_gpu_s INTEGER NOT NULL DEFAULT 0,
    -- The attempts that were placed, and how long their jobs had waited.
    placed     INTEGER NOT NULL DEFAULT 0,
    queued_s   INTEGER NOT NULL DEFAULT 0,
    -- Those that closed, and how many of them by the job's fault and by the provider's.
    closed     INTEGER NOT NULL DEFAULT 0,
    failed     INTEGER NOT NULL DEFAULT 0,
    dropped    INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (day, provider, model)
) STRICT, WITHOUT ROWID;

-- How the GPUs that are up, and those that are down, changed in number. The rows so far add up to
-- what the pool has, so a day without changes needs none.
CREATE TABLE fleet_days (
    day         INTEGER NOT NULL,
    provider    TEXT NOT NULL,
    model       TEXT NOT NULL,
    down        INTEGER NOT NULL,
    parts       INTEGER NOT NULL, -- as in models; negative for a fall
    late_part_s INTEGER NOT NULL, -- each change times how long after midnight it came
    PRIMARY KEY (day, provider, model, down)
) STRICT, WITHOUT ROWID;

-- The closed ones.
CREATE TABLE months (
    period       INTEGER PRIMARY KEY,
    closed_at    INTEGER NOT NULL,
    size         INTEGER NOT NULL, -- of the ledger, just after its closing
    policy_entry INTEGER NOT NULL
) STRICT;

CREATE TABLE flags (
    id          INTEGER PRIMARY KEY,
    kind        TEXT NOT NULL, -- overrun, late_report
    attempt     INTEGER NOT NULL REFERENCES attempts,
    provider    TEXT NOT NULL,
    claimed_s   INTEGER NOT NULL, -- 0 once a later report has taken the claim back
    accepted_s  INTEGER NOT NULL DEFAULT 0,
    dismissed_s INTEGER NOT NULL DEFAULT 0,
    open_s      INTEGER AS (claimed_s - accepted_s - dismissed_s) CHECK (open_s >= 0),
    state       TEXT AS (CASE WHEN open_s > 0 THEN 'open' WHEN accepted_s > 0 THEN 'accepted'
                              WHEN dismissed_s > 0 THEN 'dismissed' ELSE 'withdrawn' END),
    from_at     INTEGER, -- where its accepted seconds begin
    raised_at   INTEGER NOT NULL,
    -- The latest decision.
    decided_at  INTEGER,
    decided_by  TEXT,
    reason      TEXT,
    UNIQUE (attempt, kind)
) STRICT;
CREATE INDEX flags_by_state ON flags (state);
CREATE INDEX flags_by_provider ON flags (provider);

CREATE TABLE disputes (
    id          INTEGER PRIMARY KEY,
    state       TEXT NOT NULL DEFAULT 'open', -- upheld, rejected
    tenant      TEXT NOT NULL REFERENCES tenants,
    job         INTEGER REFERENCES jobs, -- NULL: a reservation's idle time
    reservation TEXT REFERENCES reservations,
    charge      INTEGER REFERENCES charges, -- NULL: all of the job's
    period      INTEGER NOT NULL,           -- the first month that it is about
    opened_at   INTEGER NOT NULL,
    opened_by   TEXT NOT NULL,
    reason      TEXT NOT NULL,
    decided_at  INTEGER,
    decided_by  TEXT,
    answer      TEXT,
    -- What was refunded.
    gpu_s       INTEGER NOT NULL DEFAULT 0,
    gross       INTEGER NOT NULL DEFAULT 0,
    subsidy     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX disputes_by_state ON disputes (state);
CREATE INDEX disputes_by_tenant ON disputes (tenant);
CREATE INDEX disputes_by_subject ON disputes (job, charge);

-- The sums of the charges that have one price.
CREATE TABLE statement_lines (
    provider      TEXT NOT NULL,
    period        INTEGER NOT NULL,
    tenant        TEXT NOT NULL,
    mends         INTEGER NOT NULL, -- 0 for none, since a key cannot be NULL
    quota         TEXT NOT NULL,
    fund          TEXT NOT NULL, -- '' for none
    instance_type TEXT NOT NULL,
    kind          TEXT NOT NULL,
    rate          INTEGER NOT NULL,
    subsidy_bp    INTEGER NOT NULL,
    instance_s    INTEGER NOT NULL,
    gpu_s         INTEGER NOT NULL,
    gross         INTEGER NOT NULL,
    subsidy       INTEGER NOT NULL CHECK (subsidy = 0 OR subsidy_bp > 0),
    PRIMARY KEY (provider, period, tenant, mends, quota, fund, instance_type, kind, rate, subsidy_bp)
) STRICT, WITHOUT ROWID;

CREATE TABLE statements (
    entry    INTEGER PRIMARY KEY, -- of its first charge
    period   INTEGER NOT NULL,
    tenant   TEXT NOT NULL,
    provider TEXT NOT NULL,
    UNIQUE (period, tenant, provider)
) STRICT;
CREATE INDEX statements_by_tenant ON statements (tenant);
CREATE INDEX statements_by_period ON statements (period);
CREATE INDEX statements_by_provider ON statements (provider);

CREATE TABLE claims (
    entry      INTEGER PRIMARY KEY, -- of its first charge
    provider   TEXT NOT NULL,
    quarter    INTEGER NOT NULL, -- its first month
    subsidy    INTEGER NOT NULL, -- the sum of its lines
    paid       INTEGER NOT NULL DEFAULT 0 CHECK (paid >= 0),
    deductions INTEGER NOT NULL DEFAULT 0 CHECK (deductions >= 0),
    UNIQUE (provider, quarter)
) STRICT;
CREATE INDEX claims_by_provider ON claims (provider);

CREATE TABLE payments (
    id               INTEGER PRIMARY KEY,
    claim            INTEGER NOT NULL REFERENCES claims,
    paid_at          INTEGER NOT NULL,
    reference        TEXT NOT NULL,
    amount           INTEGER NOT NULL,
    deductions       INTEGER NOT NULL,
    deduction_reason TEXT,
    reversed_at      INTEGER,
    reversal_reason  TEXT
) STRICT;
CREATE INDEX payments_by_claim ON payments (claim);

CREATE TABLE notices (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    at      INTEGER NOT NULL,
    tenant  TEXT, -- NULL: for the administrators alone
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL,
    text    TEXT NOT NULL
) STRICT;
CREATE INDEX notices_by_tenant ON notices (tenant);

-- From here on, the daemon's own tables: they are not part of the books and no replay fills them.
-- books/compare.c names each, to leave it out.

CREATE TABLE evidence (
    id          INTEGER PRIMARY KEY,
    public_key  TEXT NOT NULL, -- that sent it
    digest      TEXT NOT NULL,
    tenant      TEXT,          -- NULL until a registration claims it
    verified    INTEGER NOT NULL DEFAULT 0,
    received_at INTEGER NOT NULL,
    expires_at  INTEGER,
    -- Rebalancing a tree can leave stale copies of cells, which secure_delete does not reach. A
    -- page of padding pushes what follows on to overflow pages, which never move.
    padding     BLOB NOT NULL DEFAULT (zeroblob(4096)),
    salt        TEXT NOT NULL,
    facts       TEXT NOT NULL -- JSON object
) STRICT;
CREATE INDEX evidence_by_tenant ON evidence (tenant, public_key);
CREATE INDEX evidence_by_expiry ON evidence (expires_at) WHERE expires_at IS NOT NULL;

-- A keyed hash of each id in a tenant's evidence.
CREATE TABLE identities (
    hash     BLOB NOT NULL,
    tenant   TEXT NOT NULL,
    verified INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (hash, tenant)
) STRICT, WITHOUT ROWID;
CREATE INDEX identities_by_tenant ON identities (tenant);

-- The first reply to each write, for its retries. Rows are in order of age.
CREATE TABLE replies (
    id           INTEGER PRIMARY KEY,
    nonce_hash   BLOB NOT NULL UNIQUE, -- of the key and the nonce, to keep the index small
    request_hash BLOB NOT NULL,
    stored_at    INTEGER NOT NULL, -- by the real clock, in a rehearsal too
    status       INTEGER NOT NULL,
    entry        INTEGER,
    body         TEXT NOT NULL
) STRICT;

CREATE TABLE secrets (
    user       TEXT NOT NULL,
    name       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    padding    BLOB NOT NULL DEFAULT (zeroblob(4096)), -- as in evidence
    sealed     BLOB NOT NULL,
    UNIQUE (user, name)
) STRICT;

-- The last change to each user's secrets.
CREATE TABLE secret_owners (
    user    TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    nonce   TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Which bytes of a job's output are kept, counted from the start of its first attempt.
CREATE TABLE outputs (
    job       INTEGER PRIMARY KEY,
    kept_from INTEGER NOT NULL,
    kept_to   INTEGER NOT NULL,
    review_at INTEGER -- NULL once it has expired
) STRICT;
CREATE INDEX outputs_by_review ON outputs (review_at) WHERE review_at IS NOT NULL;

CREATE TABLE output_pieces (
    job          INTEGER NOT NULL,
    ends_at_byte INTEGER NOT NULL,
    bytes        BLOB NOT NULL,
    UNIQUE (job, ends_at_byte)
) STRICT;

CREATE TABLE output_sources (
    job            INTEGER NOT NULL,
    attempt        INTEGER NOT NULL,
    received_bytes INTEGER NOT NULL,
    note           TEXT, -- the agent's word on how it ended
    PRIMARY KEY (job, attempt)
) STRICT, WITHOUT ROWID;

CREATE TABLE telemetry (
    attempt         INTEGER PRIMARY KEY,
    sampled_at      INTEGER,
    sampled_s       INTEGER NOT NULL,
    busy_percent_s  INTEGER NOT NULL,
    idle_s          INTEGER NOT NULL, -- without a break, up to sampled_at
    idle_total_s    INTEGER NOT NULL,
    memory_peak_mib INTEGER,
    joules          INTEGER
) STRICT;

CREATE TABLE telemetry_days (
    id             INTEGER PRIMARY KEY,
    day            TEXT NOT NULL, -- 2026-03-31, in pool time
    provider       TEXT NOT NULL,
    model          TEXT NOT NULL,
    sampled_part_s INTEGER NOT NULL,
    busy_part_s    INTEGER NOT NULL,
    idle_part_s    INTEGER NOT NULL,
    joules         INTEGER NOT NULL,
    -- The attempts' time for which memory was told, and the same times their peak so far.
    memory_sampled_s INTEGER NOT NULL,
    memory_mib_s     INTEGER NOT NULL,
    UNIQUE (day, provider, model)
) STRICT;

CREATE TABLE telemetry_tenants (
    period         INTEGER NOT NULL,
    tenant         TEXT NOT NULL,
    sampled_part_s INTEGER NOT NULL,
    idle_part_s    INTEGER NOT NULL,
    PRIMARY KEY (period, tenant)
) STRICT, WITHOUT ROWID;
