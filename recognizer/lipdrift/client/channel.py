"""The settings of a client's connection."""

GET_BANK_TIMEOUT = 60.0

CHANNEL_OPTIONS = (
    # Spreads streams over every address that the name resolves to, as for a headless Service.
    ("grpc.lb_policy_name", "round_robin"),
    # Streams resume by themselves. gRPC's replay of a broken stream can abort the process.
    ("grpc.enable_retries", 0),
    # Notices a server that vanished. Servers allow a ping every 5 s.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    # Finds a restarted server soon; gRPC's own back-off grows to two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    ("grpc.dns_min_time_between_resolutions_ms", 5_000),
    # A new client does not inherit another's back-off.
    ("grpc.use_local_subchannel_pool", 1),
)
