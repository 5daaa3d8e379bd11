suite: Shop
agent: Clerk
intent: Buy
load_rate: fast
stress_worker: 4
load_rate: 5
