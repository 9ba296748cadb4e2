"""All that the model takes on trust. The rest is measured."""

# Dollars, in us-east-1, with no free tier.
PRICES = {
    "GB-seconds": 0.0000133334,
    "invocations": 0.20e-6,
    "writes": 0.625e-6,
    "index writes": 0.625e-6,
    "reads": 0.125e-6,
    "s3 puts": 5e-6,
    "s3 lists": 5e-6,
    "s3 gets": 0.40e-6,
    "sqs calls": 0.40e-6,
    "events": 1e-6,
    "log bytes": (0.50 + 0.03) / 2**30,  # taken in, and kept for a month
    "table byte-months": (0.25 + 0.20) / 2**30,  # with point-in-time recovery
    "s3 byte-months": 0.023 / 2**30,
    "metrics": 0.30,
    "alarm metrics": 0.10,
    "dashboards": 3.00,
    "kms calls": 3e-6,
}

# The construct. tests/infra holds these figures to it.
MEMORY_MB = 512  # of every function that this workload runs
BATCH, WINDOW = 50, 2  # of the poll lane: messages, and seconds
MONITORING = {  # what CloudWatch bills a healthy stack for
    "full": {"metrics": 10, "alarm metrics": 18, "dashboards": 1},
    "basic": {"metrics": 0, "alarm metrics": 5, "dashboards": 0},
    "off": {"metrics": 0, "alarm metrics": 0, "dashboards": 0},
}

# Lambda. A core there is taken to be as fast as one here.
FULL_VCPU_MB = 1769
REQUEST_SECONDS = 0.400
CALL_SECONDS = {"dynamodb": 0.008, "sqs": 0.015, "s3": 0.040, "events": 0.025}
HANDSHAKE_CPU, CALL_CPU = 0.002, 0.0003  # seconds that loopback spares: a poll's TLS, and sending a call to AWS
INVOCATION_LOG_BYTES = 350  # START, END and REPORT

# A month.
HOURS = 730
POLLS_AN_HOUR = 1  # of each feed
MONTHS_KEPT = 32.5 * 24 / HOURS  # 30 days, and half the time between two prunings
TTL_DAYS = 2  # for which DynamoDB leaves an item that has expired
POLLERS, LONG_POLL_SECONDS = 5, 20  # of each lane's event source, busy or not
COLD_STARTS, COLD_START_SECONDS = 3 * HOURS / 2, 3  # three functions, each replaced every two hours
METRICS_BYTES = 31 * 24 * (60 + 2) * 400  # in the table: a record for each minute and half hour, for 31 days
KMS_CALLS = 3 * 12 * HOURS  # DynamoDB keeps the table's key for five minutes for each of them
