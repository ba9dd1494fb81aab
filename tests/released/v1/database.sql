BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('86fbff1c-0246-47b6-b226-cad7517aeb34','1',1798278048000,1798278048000,'waveport');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
INSERT INTO "notifications" VALUES('e1b81543-2322-483a-a83c-0ba1e69c361b','run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027','__null__topic__','{}',1798278086000,'portable_json',1,3);
INSERT INTO "notifications" VALUES('8ea46a86-8e9a-4866-8e92-9e2222143c2d','run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027','__null__topic__','{"withdrawn":true,"successor":"b2f08fd757dfc88f9df1d292a150f77da6ed2aab"}',1798278086000,'portable_json',1,6);
INSERT INTO "notifications" VALUES('274789b6-ed65-4ec4-a254-8ade7295f2f5','run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027','__null__topic__','{}',1798278087000,'portable_json',0,NULL);
INSERT INTO "notifications" VALUES('d4046bfb-79cb-44d7-bd56-f1dd91e24a85','run:7001:acme/kernels#1:b2f08fd757dfc88f9df1d292a150f77da6ed2aab:5000000048','__null__topic__','{}',1798278094000,'portable_json',1,3);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027',1,'move','{"progress":{"version":1,"since":1798278085.1583674,"start_seconds":null,"dispatches":1,"dispatched_at":1798278086.1424813,"accepted":true,"run_id":5000000040,"shown":"","withdrawn":false,"successor":null,"stopped_by":"","failures":0,"done":false},"wait":0}',NULL,NULL,1798278085349,1798278086348,'portable_json','waveport',1798278086000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027',2,'move','{"progress":{"version":1,"since":1798278085.1583674,"start_seconds":null,"dispatches":1,"dispatched_at":1798278086.1424813,"accepted":true,"run_id":5000000040,"shown":"queued","withdrawn":false,"successor":null,"stopped_by":"","failures":0,"done":false},"wait":10}',NULL,NULL,1798278086465,1798278086697,'portable_json','waveport',1798278086000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027',4,'DBOS.sleep','1798278096.8028262',NULL,NULL,1798278086801,1798278086802,'portable_json','waveport',1798278086000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027',3,'DBOS.recv','{}',NULL,NULL,1798278086762,1798278086993,'portable_json','waveport',1798278086000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027',5,'move','{"progress":{"version":1,"since":1798278085.1583674,"start_seconds":null,"dispatches":1,"dispatched_at":1798278086.1424813,"accepted":true,"run_id":5000000040,"shown":"queued","withdrawn":false,"successor":null,"stopped_by":"","failures":0,"done":false},"wait":10}',NULL,NULL,1798278087033,1798278087110,'portable_json','waveport',1798278087000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027',7,'DBOS.sleep','1798278097.1985884',NULL,NULL,1798278087180,1798278087198,'portable_json','waveport',1798278087000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027',6,'DBOS.recv','{"withdrawn":true,"successor":"b2f08fd757dfc88f9df1d292a150f77da6ed2aab"}',NULL,NULL,1798278087177,1798278087232,'portable_json','waveport',1798278087000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027',8,'move','{"progress":{"version":1,"since":1798278085.1583674,"start_seconds":null,"dispatches":1,"dispatched_at":1798278086.1424813,"accepted":true,"run_id":5000000040,"shown":"queued","withdrawn":true,"successor":"b2f08fd757dfc88f9df1d292a150f77da6ed2aab","stopped_by":"","failures":0,"done":true},"wait":10}',NULL,NULL,1798278087269,1798278087553,'portable_json','waveport',1798278087000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:b2f08fd757dfc88f9df1d292a150f77da6ed2aab:5000000048',1,'move','{"progress":{"version":1,"since":1798278090.4944289,"start_seconds":null,"dispatches":1,"dispatched_at":1798278091.24369,"accepted":true,"run_id":5000000053,"shown":"","withdrawn":false,"successor":null,"stopped_by":"","failures":0,"done":false},"wait":0}',NULL,NULL,1798278090733,1798278091460,'portable_json','waveport',1798278091000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:b2f08fd757dfc88f9df1d292a150f77da6ed2aab:5000000048',2,'move','{"progress":{"version":1,"since":1798278090.4944289,"start_seconds":null,"dispatches":1,"dispatched_at":1798278091.24369,"accepted":true,"run_id":5000000053,"shown":"queued","withdrawn":false,"successor":null,"stopped_by":"","failures":0,"done":false},"wait":10}',NULL,NULL,1798278091530,1798278091799,'portable_json','waveport',1798278091000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:b2f08fd757dfc88f9df1d292a150f77da6ed2aab:5000000048',4,'DBOS.sleep','1798278101.9029849',NULL,NULL,1798278091902,1798278091903,'portable_json','waveport',1798278091000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:b2f08fd757dfc88f9df1d292a150f77da6ed2aab:5000000048',3,'DBOS.recv','{}',NULL,NULL,1798278091884,1798278094418,'portable_json','waveport',1798278094000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:b2f08fd757dfc88f9df1d292a150f77da6ed2aab:5000000048',5,'move','{"progress":{"version":1,"since":1798278090.4944289,"start_seconds":null,"dispatches":1,"dispatched_at":1798278091.24369,"accepted":true,"run_id":5000000053,"shown":"in_progress","withdrawn":false,"successor":null,"stopped_by":"","failures":0,"done":false},"wait":10}',NULL,NULL,1798278094465,1798278094677,'portable_json','waveport',1798278094000);
INSERT INTO "operation_outputs" VALUES('run:7001:acme/kernels#1:b2f08fd757dfc88f9df1d292a150f77da6ed2aab:5000000048',7,'DBOS.sleep','1798278104.8162298',NULL,NULL,1798278094815,1798278094816,'portable_json','waveport',1798278094000);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('12E0357532C91684717C6EF5C21D7E69','events',NULL,NULL,NULL,NULL,1,1,0.25,1798278049000,1798278048739,'waveport',1,NULL,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE waveport_holds (
	installation BIGINT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (installation)
);
CREATE TABLE waveport_numbers (
	name TEXT NOT NULL, 
	value BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "waveport_numbers" VALUES('format',1);
INSERT INTO "waveport_numbers" VALUES('starts',1);
INSERT INTO "waveport_numbers" VALUES('jobs',5);
CREATE TABLE waveport_quiet (
	pull TEXT NOT NULL, 
	since DOUBLE NOT NULL, 
	PRIMARY KEY (pull)
);
CREATE TABLE waveport_replicas (
	id TEXT NOT NULL, 
	beats BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "waveport_replicas" VALUES('1798278043438067603-057ffab3',42);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('event:7001:acme/kernels#1:62b67047-6441-41cd-be11-1f9860082f50','{"namedArgs":{},"positionalArgs":[{"version":1,"id":"62b67047-6441-41cd-be11-1f9860082f50","installation":7001,"repository":"acme/kernels","number":1,"sha":"62f23084d9bd95618a087906d9d2b233d021fcaa","reason":"opened","before":null,"check":null,"sender":"","comment":null},1798278054.0649252]}',1798278054000);
INSERT INTO "workflow_input" VALUES('run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027','{"namedArgs":{},"positionalArgs":[7001,{"version":1,"repository":"acme/kernels","number":1,"sha":"62f23084d9bd95618a087906d9d2b233d021fcaa","check_id":5000000027,"backend":"emulator","runner_repository":"acme/kernels","workflow":"waveport-run.yml","ref":"main","timeout_seconds":7200.0,"base":"03ce2626a8274f6a0971b41df1664f46ff3fbc4f","request":null,"asked_in":null},{"version":1,"since":1798278085.1583674,"start_seconds":null,"dispatches":0,"dispatched_at":0,"accepted":false,"run_id":null,"shown":"","withdrawn":false,"successor":null,"stopped_by":"","failures":0,"done":false},"62b67047-6441-41cd-be11-1f9860082f50"]}',1798278085000);
INSERT INTO "workflow_input" VALUES('event:7001:acme/kernels#1:a78f943c-e0d3-4769-b4e4-2aacac3bb6b2','{"namedArgs":{},"positionalArgs":[{"version":1,"id":"a78f943c-e0d3-4769-b4e4-2aacac3bb6b2","installation":7001,"repository":"acme/kernels","number":1,"sha":"b2f08fd757dfc88f9df1d292a150f77da6ed2aab","reason":"pushed","before":"62f23084d9bd95618a087906d9d2b233d021fcaa","check":null,"sender":"","comment":null},1798278086.218871]}',1798278086000);
INSERT INTO "workflow_input" VALUES('run:7001:acme/kernels#1:b2f08fd757dfc88f9df1d292a150f77da6ed2aab:5000000048','{"namedArgs":{},"positionalArgs":[7001,{"version":1,"repository":"acme/kernels","number":1,"sha":"b2f08fd757dfc88f9df1d292a150f77da6ed2aab","check_id":5000000048,"backend":"emulator","runner_repository":"acme/kernels","workflow":"waveport-run.yml","ref":"main","timeout_seconds":7200.0,"base":"03ce2626a8274f6a0971b41df1664f46ff3fbc4f","request":null,"asked_in":null},{"version":1,"since":1798278090.4944289,"start_seconds":null,"dispatches":0,"dispatched_at":0,"accepted":false,"run_id":null,"shown":"","withdrawn":false,"successor":null,"stopped_by":"","failures":0,"done":false},"a78f943c-e0d3-4769-b4e4-2aacac3bb6b2"]}',1798278090000);
INSERT INTO "workflow_input" VALUES('event:7001:acme/kernels#1:f4326d16-05ca-4961-b8f9-eb0bc89b0050','{"namedArgs":{},"positionalArgs":[{"version":1,"id":"f4326d16-05ca-4961-b8f9-eb0bc89b0050","installation":7001,"repository":"acme/kernels","number":1,"sha":"b2f08fd757dfc88f9df1d292a150f77da6ed2aab","reason":"command","before":null,"check":null,"sender":"maintainer","comment":{"id":5000000052,"author":"maintainer","line":"/port ignore NVIDIA only","has_more":false,"thread":5000000010}},1798278091.1167247]}',1798278091000);
INSERT INTO "workflow_input" VALUES('event:7001:acme/kernels#1:line-5000000052-then','{"namedArgs":{},"positionalArgs":[{"version":1,"id":"line-5000000052-then","installation":7001,"repository":"acme/kernels","number":1,"sha":"b2f08fd757dfc88f9df1d292a150f77da6ed2aab","reason":"dismissed","before":null,"check":null,"sender":"maintainer","comment":null},1798278092.2091827]}',1798278092000);
INSERT INTO "workflow_input" VALUES('event:7001:acme/kernels#2:014aff53-17ba-4fa3-916a-a52e6a440aee','{"namedArgs":{},"positionalArgs":[{"version":1,"id":"014aff53-17ba-4fa3-916a-a52e6a440aee","installation":7001,"repository":"acme/kernels","number":2,"sha":"f84012debd42f22485b64584c04e6222d2e0f505","reason":"opened","before":null,"check":null,"sender":"","comment":null},1798278095.3069186]}',1798278095000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('event:7001:acme/kernels#1:62b67047-6441-41cd-be11-1f9860082f50','null',NULL,1798278085000);
INSERT INTO "workflow_output" VALUES('run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027','null',NULL,1798278087000);
INSERT INTO "workflow_output" VALUES('event:7001:acme/kernels#1:a78f943c-e0d3-4769-b4e4-2aacac3bb6b2','null',NULL,1798278091000);
INSERT INTO "workflow_output" VALUES('event:7001:acme/kernels#1:f4326d16-05ca-4961-b8f9-eb0bc89b0050','null',NULL,1798278092000);
INSERT INTO "workflow_output" VALUES('event:7001:acme/kernels#1:line-5000000052-then','null',NULL,1798278094000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('event:7001:acme/kernels#1:62b67047-6441-41cd-be11-1f9860082f50','SUCCESS','event',NULL,NULL,NULL,NULL,NULL,NULL,'1798278043438067603-057ffab3',1798278054000,1798278085000,'1','',NULL,NULL,1,'events',NULL,NULL,NULL,1798278055000,NULL,2,'acme/kernels#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798278085000,'null',NULL,NULL,0,'waveport','0923e88b-005d-48d1-af95-9067116b0070',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run:7001:acme/kernels#1:62f23084d9bd95618a087906d9d2b233d021fcaa:5000000027','SUCCESS','gpu-run',NULL,NULL,NULL,NULL,NULL,NULL,'1798278043438067603-057ffab3',1798278085000,1798278087000,'1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798278087000,'{"run_id": 5000000040}',NULL,NULL,0,'waveport','4d43a67e-91eb-4f07-a898-c8187f6a0433',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('event:7001:acme/kernels#1:a78f943c-e0d3-4769-b4e4-2aacac3bb6b2','SUCCESS','event',NULL,NULL,NULL,NULL,NULL,NULL,'1798278043438067603-057ffab3',1798278086000,1798278091000,'1','',NULL,NULL,1,'events',NULL,NULL,NULL,1798278086000,NULL,3,'acme/kernels#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798278091000,'null',NULL,NULL,0,'waveport','12a38062-91cb-4601-85b7-b4a125829846',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('run:7001:acme/kernels#1:b2f08fd757dfc88f9df1d292a150f77da6ed2aab:5000000048','PENDING','gpu-run',NULL,NULL,NULL,NULL,NULL,NULL,'1798278043438067603-057ffab3',1798278090000,1798278091000,'1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'78c28fe8-765a-4dd2-b212-9aaf03575dfb',NULL,'portable_json',NULL,0,0,NULL,'{"run_id": 5000000053}',NULL,NULL,0,'waveport','78c28fe8-765a-4dd2-b212-9aaf03575dfb',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('event:7001:acme/kernels#1:f4326d16-05ca-4961-b8f9-eb0bc89b0050','SUCCESS','event',NULL,NULL,NULL,NULL,NULL,NULL,'1798278043438067603-057ffab3',1798278091000,1798278092000,'1','',NULL,NULL,1,'events',NULL,NULL,NULL,1798278091000,NULL,4,'acme/kernels#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798278092000,'{"head": "b2f08fd757dfc88f9df1d292a150f77da6ed2aab"}',NULL,NULL,0,'waveport','628e26b5-3c50-47b4-8ce5-1b56fddd78d1',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('event:7001:acme/kernels#1:line-5000000052-then','SUCCESS','event',NULL,NULL,NULL,NULL,NULL,NULL,'1798278043438067603-057ffab3',1798278092000,1798278094000,'1','',NULL,NULL,1,'events',NULL,NULL,NULL,1798278092000,NULL,5,'acme/kernels#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798278094000,'null',NULL,NULL,0,'waveport','071547f8-f60a-4a06-bbd6-88362f69fdc4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('event:7001:acme/kernels#2:014aff53-17ba-4fa3-916a-a52e6a440aee','PENDING','event',NULL,NULL,NULL,NULL,NULL,NULL,'1798278043438067603-057ffab3',1798278095000,1798278095000,'1','',NULL,NULL,1,'events',NULL,NULL,NULL,1798278095000,NULL,6,'acme/kernels#2',NULL,'40a0044d-1ede-4e08-88aa-84be92c720d6',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'waveport','620ac40a-3eff-4dd0-b04a-4cc04051fe27',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_waveport_quiet_since ON waveport_quiet (since);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
CREATE INDEX waveport_job_status ON workflow_status (status, completed_at);
COMMIT;
