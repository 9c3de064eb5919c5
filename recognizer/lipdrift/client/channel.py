"""The settings of a client's connection."""

import json

GET_BANK_TIMEOUT = 60.0

_SERVICE_CONFIG = {
    # Spreads streams over every address that the name resolves to, as for a headless Service.
    "loadBalancingConfig": [{"round_robin": {}}],
    # Passes over a replica that is shutting down, yet reports an absent server within 2 s.
    "methodConfig": [
        {
            "name": [{"service": "lipdrift.v1.Recognizer"}],
            "retryPolicy": {
                "maxAttempts": 5,
                "initialBackoff": "0.1s",
                "maxBackoff": "1s",
                "backoffMultiplier": 2,
                "retryableStatusCodes": ["UNAVAILABLE"],
            },
        }
    ],
}

CHANNEL_OPTIONS = (
    ("grpc.service_config", json.dumps(_SERVICE_CONFIG)),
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
