-- A change here, or to what `search.words_of` gives, takes a new `database.FORMAT`.

CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

-- A row is made by whichever comes first: the brief, the placement or an excerpt.
CREATE TABLE cascades (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    story TEXT NOT NULL,
    retweets INTEGER,
    score REAL,                             -- Of its latest check.
    urgency REAL,
    started REAL,
    time REAL,
    arrival REAL,
    day INTEGER,                            -- Of its first arrival here.
    lot INTEGER,                            -- Its place in the random draw.
    has_text INTEGER,
    on_beat INTEGER,
    alerted_at REAL,                        -- The arrival of the first brief with its alert.
    label TEXT,                             -- Of the desk's verdict, and never a dataset's.
    judged_at REAL,
    was_withdrawn INTEGER,
    is_sampled INTEGER,
    is_covered INTEGER NOT NULL DEFAULT 0,  -- By a sure inherited label.
    is_flagged INTEGER NOT NULL DEFAULT 0,
    placement BLOB,
    brief BLOB
);
CREATE INDEX members ON cascades (story);
CREATE INDEX lots ON cascades (day, lot) WHERE on_beat AND has_text;
CREATE INDEX judged ON cascades (judged_at) WHERE judged_at IS NOT NULL;
CREATE INDEX withdrawn ON cascades (id) WHERE was_withdrawn;
CREATE INDEX alerts_by_urgency ON cascades (label IS NULL, urgency) WHERE alerted_at IS NOT NULL;
CREATE INDEX alerts_by_score ON cascades (label IS NULL, score) WHERE alerted_at IS NOT NULL;
CREATE INDEX alerts_by_size ON cascades (label IS NULL, retweets) WHERE alerted_at IS NOT NULL;

CREATE TABLE excerpts (
    cascade INTEGER NOT NULL,
    number INTEGER NOT NULL,
    events BLOB NOT NULL,
    UNIQUE (cascade, number)
);

-- But for `record`, each column is worked out from the story's cascades.
CREATE TABLE stories (
    id TEXT PRIMARY KEY,
    size INTEGER,
    retweets INTEGER,
    score REAL,
    arrival REAL,
    urgency REAL,
    heat REAL,
    label TEXT,
    -- The cascade that stands for it in each list, or NULL if it is not in that list.
    queued INTEGER,
    spreading INTEGER,
    returned INTEGER,
    record BLOB
) WITHOUT ROWID;
CREATE INDEX queue_by_urgency ON stories (urgency, queued) WHERE queued IS NOT NULL;
CREATE INDEX queue_by_score ON stories (score, queued) WHERE queued IS NOT NULL;
CREATE INDEX queue_by_size ON stories (retweets, queued) WHERE queued IS NOT NULL;
CREATE INDEX queue_by_arrival ON stories (arrival, queued) WHERE queued IS NOT NULL;
CREATE INDEX spreading ON stories (heat) WHERE spreading IS NOT NULL;
CREATE INDEX returned ON stories (arrival, returned) WHERE returned IS NOT NULL;

-- Its rowid is the cascade's number. It keeps no copy of the text.
CREATE VIRTUAL TABLE words USING fts5 (
    post, alerted, content = '', columnsize = 0, tokenize = 'unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE terms USING fts5vocab (words, instance);
