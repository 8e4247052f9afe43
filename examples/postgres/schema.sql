DROP TABLE IF EXISTS wallets, credits, audit_log;
CREATE TABLE wallets (order_id text PRIMARY KEY, balance numeric NOT NULL);
CREATE TABLE credits (key text PRIMARY KEY);
CREATE TABLE audit_log (order_id text, tool text);
INSERT INTO wallets VALUES ('A100', 0);
