-- All that Grafana's role may read. No view shows an author, metadata or an unquoted post.
CREATE SCHEMA IF NOT EXISTS dashboard;

CREATE VIEW dashboard.topics AS
SELECT t.topic_id,
       coalesce(nullif(t.name, ''), nullif(t.label, ''), 'topic ' || t.topic_id) AS label,
       (SELECT string_agg(word, ', ') FROM json_array_elements_text(t.words) AS word) AS words,
       t.theme, t.origin,
       CASE WHEN t.counted_as IS NULL THEN t.status
            WHEN t.counted_as = 0 THEN 'noise' ELSE 'merged' END AS status,
       coalesce(h.shown_as, t.topic_id) AS shown_as,
       to_timestamp(t.created_at / 1e6) AS created_at
FROM topics t LEFT JOIN history_topics h USING (topic_id)
UNION ALL
SELECT 0, '(unassigned)', NULL, NULL, NULL, 'active', 0, NULL;

CREATE VIEW dashboard.rates AS
SELECT date '1970-01-01' + r.week AS week,
       (date '1970-01-01' + r.week)::timestamp AT TIME ZONE s.zone AS starts_at,
       r.topic_id, t.label, r.posts, r.all_posts, r.orders,
       r.per_10k_orders, r.low, r.high, r.share, r.model_version
FROM history_rates r JOIN dashboard.topics t USING (topic_id) CROSS JOIN state s;

CREATE VIEW dashboard.segments AS
SELECT date '1970-01-01' + since AS since, topic_id, field, value, posts, share, usual_share,
       per_10k_orders, low, high, segment_orders
FROM history_segments;

CREATE VIEW dashboard.standings AS
SELECT date '1970-01-01' + h.week AS week, h.topic_id, t.label,
       h.unit, h.posts, h.rate, h.low, h.high, h.usual, h.change, h.mover
FROM history_topics h JOIN dashboard.topics t USING (topic_id)
WHERE h.posts IS NOT NULL;

CREATE VIEW dashboard.incidents AS
SELECT i.id, i.kind, i.status, i.severity,
       to_timestamp(i.started_at / 1e6) AS started_at,
       to_timestamp(i.raised_at / 1e6) AS raised_at,
       to_timestamp(i.resolved_at / 1e6) AS resolved_at,
       coalesce(h.shown_as, i.topic_id) AS topic_id,
       i.label, i.summary, i.observed, i.expected
FROM incidents i LEFT JOIN history_topics h USING (topic_id);

-- Quotes are read live, so erasure and retention reach them at once. The barrier keeps a reader's
-- own conditions from being tried on the posts that are not quoted.
CREATE VIEW dashboard.examples WITH (security_barrier) AS
SELECT t.topic_id, k.place, to_timestamp(p.created_at / 1e6) AS created_at, p.text
FROM topics t
CROSS JOIN LATERAL json_array_elements(t.typical) WITH ORDINALITY AS k(key, place)
JOIN posts p ON p.created_at = (k.key ->> 0)::bigint AND p.id = k.key ->> 1
WHERE p.text IS NOT NULL AND p.topic_id IS NOT NULL;

CREATE VIEW dashboard.evidence WITH (security_barrier) AS
SELECT i.id AS incident_id, k.place, to_timestamp(p.created_at / 1e6) AS created_at, p.text
FROM incidents i
CROSS JOIN LATERAL json_array_elements(i.evidence) WITH ORDINALITY AS k(key, place)
JOIN posts p ON p.created_at = (k.key ->> 0)::bigint AND p.id = k.key ->> 1
WHERE k.place <= 5 AND p.text IS NOT NULL AND p.topic_id IS NOT NULL;

CREATE VIEW dashboard.about AS
SELECT zone, week_start, model_version,
       to_timestamp(evaluated_until / 1e6) AS evaluated_until
FROM state;
