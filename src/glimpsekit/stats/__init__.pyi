from .intervals import Correlation as Correlation
from .intervals import Interval as Interval
from .intervals import bootstrap_interval as bootstrap_interval
from .intervals import correlation as correlation
from .intervals import mean_interval as mean_interval
from .intervals import wilson_interval as wilson_interval
