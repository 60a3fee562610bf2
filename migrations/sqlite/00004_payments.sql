-- +goose Up
CREATE TABLE orders (
  id               INTEGER NOT NULL PRIMARY KEY,
  order_no         TEXT NOT NULL,
  account          TEXT NOT NULL,
  intent_id        TEXT NOT NULL,
  attempt          INTEGER NOT NULL,
  key_id           INTEGER NOT NULL DEFAULT 0,
  spender          TEXT NOT NULL DEFAULT '',
  replaces         TEXT NOT NULL,
  replaced_by      TEXT NOT NULL,
  product          TEXT NOT NULL,
  product_version  INTEGER NOT NULL,
  goods            TEXT NOT NULL,
  channel          TEXT NOT NULL,
  form             TEXT NOT NULL,
  asked_minor      INTEGER NOT NULL,
  amount_minor     INTEGER NOT NULL,
  currency         TEXT NOT NULL,
  subject          TEXT NOT NULL,
  notify_url       TEXT NOT NULL,
  return_url       TEXT NOT NULL,
  open_id          TEXT NOT NULL DEFAULT '',
  payer_ip         TEXT NOT NULL DEFAULT '',
  created_at       INTEGER NOT NULL,
  expires_at       INTEGER NOT NULL,
  trade_expires_at INTEGER NOT NULL,
  reference        TEXT NOT NULL DEFAULT '',
  mandate          TEXT NOT NULL DEFAULT '',
  instrument_token TEXT NOT NULL DEFAULT '',
  instrument_holder TEXT NOT NULL DEFAULT '',
  sent_at          INTEGER NOT NULL DEFAULT 0,
  live_sends       INTEGER NOT NULL DEFAULT 0,
  needs_permit     INTEGER NOT NULL DEFAULT 0,
  permit_token     TEXT NOT NULL DEFAULT '',
  permit_from      INTEGER NOT NULL DEFAULT 0,
  permit_refused   INTEGER NOT NULL DEFAULT 0,
  status           TEXT NOT NULL,
  version          INTEGER NOT NULL,
  link_url         TEXT NOT NULL,
  link_qr          TEXT NOT NULL,
  link_app_params  TEXT NOT NULL,
  link_dies_at     INTEGER NOT NULL,
  opening_until    INTEGER NOT NULL DEFAULT 0,
  backoff_from     INTEGER NOT NULL,
  seen             INTEGER NOT NULL,
  processing       INTEGER NOT NULL,
  claimed_paid_at  INTEGER NOT NULL,
  trade_no         TEXT NOT NULL,
  paid_at          INTEGER NOT NULL,
  received_minor   INTEGER NOT NULL,
  paid_minor       INTEGER NOT NULL DEFAULT 0,
  returned_minor   INTEGER NOT NULL,
  refunded_minor   INTEGER NOT NULL DEFAULT 0,
  refunding_minor  INTEGER NOT NULL DEFAULT 0,
  reported_minor   INTEGER NOT NULL DEFAULT 0,
  decision         TEXT NOT NULL DEFAULT '',
  dismissed        INTEGER NOT NULL DEFAULT 0,
  open_reviews     INTEGER NOT NULL,
  grant_id         TEXT NOT NULL,
  effective_at     INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX orders_no ON orders (order_no);
CREATE UNIQUE INDEX orders_intent ON orders (account, intent_id, attempt);
CREATE INDEX orders_account ON orders (account, id);
CREATE INDEX orders_status ON orders (status, account);
CREATE INDEX orders_status_newest ON orders (status, id);
CREATE INDEX orders_account_created ON orders (account, created_at);
CREATE INDEX orders_key_paid ON orders (key_id, paid_at);
CREATE INDEX orders_takings ON orders (currency, channel, paid_at, paid_minor, amount_minor);

CREATE TABLE intent_aliases (
  account   TEXT NOT NULL,
  alias     TEXT NOT NULL,
  intent_id TEXT NOT NULL,
  PRIMARY KEY (account, alias)
) STRICT, WITHOUT ROWID;

CREATE TABLE order_events (
  id             INTEGER NOT NULL PRIMARY KEY,
  order_id       INTEGER NOT NULL,
  at             INTEGER NOT NULL,
  source         TEXT NOT NULL,
  status_before  TEXT NOT NULL,
  status         TEXT NOT NULL,
  version        INTEGER NOT NULL,
  trade_state    TEXT NOT NULL,
  refund_id      TEXT NOT NULL,
  refund_state   TEXT NOT NULL,
  channel_status TEXT NOT NULL,
  code           TEXT NOT NULL,
  request_serial TEXT NOT NULL,
  attempt        INTEGER NOT NULL,
  duration_ms    INTEGER NOT NULL,
  message        TEXT NOT NULL
) STRICT;
CREATE INDEX order_events_order ON order_events (order_id, id);

CREATE TABLE notifications (
  channel    TEXT NOT NULL,
  identity   TEXT NOT NULL,
  digest     TEXT NOT NULL,
  at         INTEGER NOT NULL,
  verified   INTEGER NOT NULL,
  outcome    TEXT NOT NULL,
  order_no   TEXT NOT NULL,
  deliveries INTEGER NOT NULL,
  PRIMARY KEY (channel, identity)
) STRICT, WITHOUT ROWID;

CREATE TABLE reviews (
  id          INTEGER NOT NULL PRIMARY KEY,
  kind        TEXT NOT NULL,
  cause       TEXT NOT NULL DEFAULT '',
  order_no    TEXT NOT NULL,
  channel     TEXT NOT NULL,
  trade_no    TEXT NOT NULL,
  account     TEXT NOT NULL,
  detail      TEXT NOT NULL,
  status      TEXT NOT NULL,
  created_at  INTEGER NOT NULL,
  closed_at   INTEGER NOT NULL,
  action      TEXT NOT NULL DEFAULT '',
  resolved_by TEXT NOT NULL DEFAULT '',
  note        TEXT NOT NULL DEFAULT '',
  refund_id   TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE UNIQUE INDEX reviews_cause ON reviews (order_no, channel, kind, cause);
CREATE INDEX reviews_status ON reviews (status, id);

CREATE TABLE refunds (
  id           INTEGER NOT NULL PRIMARY KEY,
  refund_id    TEXT NOT NULL,
  refund_no    TEXT NOT NULL,
  order_no     TEXT NOT NULL,
  account      TEXT NOT NULL,
  origin       TEXT NOT NULL,
  status       TEXT NOT NULL,
  asked_minor  INTEGER NOT NULL,
  amount_minor INTEGER NOT NULL,
  currency     TEXT NOT NULL,
  dispute      INTEGER NOT NULL DEFAULT 0,
  forced       INTEGER NOT NULL,
  reason       TEXT NOT NULL,
  failure      TEXT NOT NULL,
  created_at   INTEGER NOT NULL,
  sent_at      INTEGER NOT NULL DEFAULT 0,
  claimed_at   INTEGER NOT NULL,
  claims       INTEGER NOT NULL DEFAULT 0,
  unfunded     INTEGER NOT NULL DEFAULT 0,
  decided_at   INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX refunds_id ON refunds (refund_id);
CREATE UNIQUE INDEX refunds_no ON refunds (order_no, refund_no);
CREATE INDEX refunds_account ON refunds (account, id);
CREATE INDEX refunds_status ON refunds (status, id);
