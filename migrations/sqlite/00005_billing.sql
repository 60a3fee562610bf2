-- +goose Up
CREATE TABLE products (
  position   INTEGER NOT NULL PRIMARY KEY,
  product    TEXT NOT NULL,
  version    INTEGER NOT NULL,
  terms      TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX products_version ON products (product, version);

CREATE TABLE entitlements (
  order_no     TEXT NOT NULL,
  channel      TEXT NOT NULL,
  trade_no     TEXT NOT NULL,
  action       TEXT NOT NULL,
  account      TEXT NOT NULL,
  grant_id     TEXT NOT NULL,
  credits      INTEGER NOT NULL,
  effective_at INTEGER NOT NULL,
  subscription INTEGER,
  period       INTEGER,
  PRIMARY KEY (order_no)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX entitlements_trade ON entitlements (channel, trade_no, action);
CREATE UNIQUE INDEX entitlements_period ON entitlements (subscription, period, action);

CREATE TABLE deletions (
  account     TEXT NOT NULL PRIMARY KEY,
  pseudonym   TEXT NOT NULL,
  last_action INTEGER NOT NULL,
  last_grant  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX deletions_pseudonym ON deletions (pseudonym);
