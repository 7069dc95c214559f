"""The columns of an exported table of trials."""

FORMAT_VERSION = 1
FORMAT_COLUMN = "glimpsekit_format"

GLIMPSE_MEASURES = ("gp", "extended_gp", "hegp", "dwgp")
MEASURES = ("snr_db", "kurtosis", *GLIMPSE_MEASURES)

COLUMNS = (
    *("listener", "simulated", "step", "phase", "condition", "masker", "stimulus"),
    *("answer", "response", "correct", "total", "chance", "response_time_s"),
    *MEASURES,
    *("run", "reversal", "track_end", "srt_db"),
    *("level_dbfs", "level_db_spl", "limited_db", "ear", "device_rate_hz", "resumed"),
    *("task", "predictor", "recipe", "answered_at", FORMAT_COLUMN),
)
