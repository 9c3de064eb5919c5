"""What a bank brings to the decision: its calibration, its threshold and its rule for pauses."""
