-- +goose Up
-- state has the live grants, debts, caps and some open holds, so that a debit reads one row.
-- Rows are clustered by name, which is all that a debit knows. version counts
-- the changes of the row and of the account's grants, holds and spenders.
CREATE TABLE IF NOT EXISTS accounts (
  id      BIGINT NOT NULL AUTO_INCREMENT,
  name    VARBINARY(128) NOT NULL,
  version BIGINT NOT NULL,
  balance BIGINT NOT NULL,
  due_at  BIGINT,
  state   LONGBLOB NOT NULL,
  PRIMARY KEY (name),
  UNIQUE KEY accounts_id (id),
  KEY accounts_due (due_at)
) ENGINE=InnoDB;

-- Every index here slows every debit. The unique key finds replays and serves
-- search by request id; time, kind and model are found through entry_days.
CREATE TABLE IF NOT EXISTS entries (
  account_id BIGINT NOT NULL,
  seq        BIGINT NOT NULL,
  kind       VARBINARY(16) NOT NULL,
  amount     BIGINT NOT NULL,
  balance    BIGINT NOT NULL,
  at         BIGINT NOT NULL,
  request_id VARBINARY(128),
  model      VARBINARY(128) NOT NULL,
  spender    VARBINARY(128) NOT NULL,
  detail     MEDIUMBLOB NOT NULL,
  PRIMARY KEY (account_id, seq),
  UNIQUE KEY entries_request (request_id, account_id, kind)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS entry_days (
  account_id BIGINT NOT NULL,
  day        VARBINARY(10) NOT NULL,
  kind       VARBINARY(16) NOT NULL,
  model      VARBINARY(128) NOT NULL,
  spender    VARBINARY(128) NOT NULL,
  entries    BIGINT NOT NULL,
  amount     BIGINT NOT NULL,
  paid       BIGINT NOT NULL,
  debt       BIGINT NOT NULL,
  first_seq  BIGINT NOT NULL,
  last_seq   BIGINT NOT NULL,
  meters     MEDIUMBLOB NOT NULL,
  PRIMARY KEY (account_id, day, kind, model, spender),
  KEY entry_days_day (day)
) ENGINE=InnoDB;

-- entry_days summed over every account.
CREATE TABLE IF NOT EXISTS ledger_days (
  day     VARBINARY(10) NOT NULL,
  kind    VARBINARY(16) NOT NULL,
  model   VARBINARY(128) NOT NULL,
  entries BIGINT NOT NULL,
  amount  BIGINT NOT NULL,
  paid    BIGINT NOT NULL,
  debt    BIGINT NOT NULL,
  PRIMARY KEY (day, kind, model)
) ENGINE=InnoDB;

-- The next three tables have one shape. position is a grant's number, or a hold's expiry,
-- negated once the hold has ended.
CREATE TABLE IF NOT EXISTS grants (
  account_id BIGINT NOT NULL,
  name       VARBINARY(128) NOT NULL,
  position   BIGINT,
  record     MEDIUMBLOB NOT NULL,
  PRIMARY KEY (account_id, name),
  KEY grants_position (account_id, position)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS holds (
  account_id BIGINT NOT NULL,
  name       VARBINARY(128) NOT NULL,
  position   BIGINT,
  record     MEDIUMBLOB NOT NULL,
  PRIMARY KEY (account_id, name),
  KEY holds_position (account_id, position)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS spenders (
  account_id BIGINT NOT NULL,
  name       VARBINARY(128) NOT NULL,
  position   BIGINT,
  record     MEDIUMBLOB NOT NULL,
  PRIMARY KEY (account_id, name)
) ENGINE=InnoDB;

-- Which grant repaid which stretch of a debt, for reversals.
CREATE TABLE IF NOT EXISTS repayments (
  account_id BIGINT NOT NULL,
  debt       BIGINT NOT NULL,
  span_to    BIGINT NOT NULL,
  span_from  BIGINT NOT NULL,
  grant_id   VARBINARY(128) NOT NULL,
  PRIMARY KEY (account_id, debt, span_to)
) ENGINE=InnoDB;
