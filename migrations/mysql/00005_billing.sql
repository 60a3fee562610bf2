-- +goose Up
-- Every version of every product; the highest is the current one.
CREATE TABLE IF NOT EXISTS products (
  position   BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  product    VARBINARY(128) NOT NULL,
  version    BIGINT NOT NULL,
  terms      MEDIUMBLOB NOT NULL,
  created_at BIGINT NOT NULL,
  UNIQUE KEY products_version (product, version)
) ENGINE=InnoDB;

-- The keys keep an order, a payment and a plan's period from being credited twice.
CREATE TABLE IF NOT EXISTS entitlements (
  order_no     VARBINARY(32) NOT NULL,
  channel      VARBINARY(32) NOT NULL,
  trade_no     VARBINARY(255) NOT NULL,
  action       VARBINARY(16) NOT NULL,
  account      VARBINARY(128) NOT NULL,
  grant_id     VARBINARY(128) NOT NULL,
  credits      BIGINT NOT NULL,
  effective_at BIGINT NOT NULL,
  subscription BIGINT,
  period       BIGINT,
  PRIMARY KEY (order_no),
  UNIQUE KEY entitlements_trade (channel, trade_no, action),
  UNIQUE KEY entitlements_period (subscription, period, action)
) ENGINE=InnoDB;

-- The accounts whose deletion has begun and not finished.
CREATE TABLE IF NOT EXISTS deletions (
  account     VARBINARY(128) NOT NULL PRIMARY KEY,
  pseudonym   VARBINARY(128) NOT NULL,
  last_action BIGINT NOT NULL,
  last_grant  BIGINT NOT NULL,
  UNIQUE KEY deletions_pseudonym (pseudonym)
) ENGINE=InnoDB;
