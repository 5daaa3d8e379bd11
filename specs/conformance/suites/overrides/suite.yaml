suite: Shop
agent: Clerk
intent: Sell
load_rate: 50
load_p95_ms: 12.50
chaos_faults: crash
