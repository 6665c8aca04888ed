-- The database, its owner and Grafana's role. Run it once, as a superuser, with psql 15 or later
-- and before the monitor first starts. The passwords come from the environment.
\set ON_ERROR_STOP on
\getenv monitor_password MONITOR_DB_PASSWORD
\getenv reader_password READER_DB_PASSWORD

BEGIN;
SET LOCAL log_min_error_statement = panic;  -- or a failure would log a password
CREATE ROLE upswell_monitor LOGIN PASSWORD :'monitor_password';
CREATE ROLE upswell_reader LOGIN PASSWORD :'reader_password' CONNECTION LIMIT 20;
ALTER ROLE upswell_reader SET default_transaction_read_only = on;
ALTER ROLE upswell_reader SET statement_timeout = '30s';
COMMIT;

CREATE DATABASE upswell OWNER upswell_monitor;
\connect upswell

REVOKE ALL ON DATABASE upswell FROM PUBLIC;
REVOKE ALL ON SCHEMA public FROM PUBLIC;
GRANT ALL ON SCHEMA public TO upswell_monitor;
-- Large objects are the one thing that any role may otherwise store.
REVOKE EXECUTE ON FUNCTION lo_creat, lo_create, lo_from_bytea FROM PUBLIC;

-- The monitor's migrations put the views here, and the reader may read whatever they put.
CREATE SCHEMA dashboard AUTHORIZATION upswell_monitor;
GRANT CONNECT ON DATABASE upswell TO upswell_reader;
GRANT USAGE ON SCHEMA dashboard TO upswell_reader;
ALTER DEFAULT PRIVILEGES FOR ROLE upswell_monitor IN SCHEMA dashboard
    GRANT SELECT ON TABLES TO upswell_reader;
