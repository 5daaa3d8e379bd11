import pybreaker

from purecore import record_save

STATES = {"closed": "Closed", "open": "Open", "half-open": "HalfOpen"}


class Business(Exception):
    pass


class Failure(Exception):
    pass


class Breaker:
    def __init__(self, fail_max, success_threshold, new_error):
        self._stopped = False
        self._breaker = pybreaker.CircuitBreaker(
            fail_max=fail_max,
            success_threshold=success_threshold,
            exclude=[Business],
            throw_new_error_on_trip=new_error,
        )

    @property
    def state(self):
        return "Stopped" if self._stopped else STATES[self._breaker.current_state]

    def attempt(self, ending, late):
        ran = []

        def work():
            ran.append(True)
            if ending != "fine":
                raise Business if ending == "business" else Failure
            return ending

        self._breaker.reset_timeout = 0 if late else 3600
        try:
            seen = self._breaker.call(work)
        except pybreaker.CircuitBreakerError:
            seen = "tripped" if ran else "blocked"
        except (Business, Failure) as error:
            seen = type(error).__name__.lower()
        record_save("seen", ending=seen)

    def open(self):
        self._breaker.open()

    def close(self):
        self._breaker.close()

    def stop(self):
        self._stopped = True
