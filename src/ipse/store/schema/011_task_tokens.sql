CREATE TABLE task_tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    soul_id TEXT NOT NULL REFERENCES souls ON DELETE CASCADE,
    job TEXT NOT NULL,
    user_id TEXT,
    tokens INTEGER NOT NULL,
    at REAL NOT NULL
);
CREATE INDEX task_tokens_by_time ON task_tokens (soul_id, at);
CREATE INDEX task_tokens_by_user ON task_tokens (soul_id, user_id, at);
INSERT INTO task_tokens (soul_id, job, tokens, at)
SELECT soul_id, 'judge', tokens, at FROM probes
WHERE tokens > 0 AND at >= (SELECT max(at) FROM probes) - 86400;
