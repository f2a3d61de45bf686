-- For wrk: asks for the count of `stock`, and prints what came of it as JSON.
-- Edition N has 10,000 + N rows, and each of them holds N.
wrk.method = "POST"
wrk.body = '{"sql": "SELECT count(*) AS n, min(edition) AS low, max(edition) AS high FROM stock"}'

local threads = {}
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function response(status, headers, body)
  local n, low, high = body:match('"n":(%d+),"low":(%d+),"high":(%d+)')
  if not n or low ~= high or tonumber(n) ~= 10000 + low then
    wrong = wrong + 1
  end
end

function done(summary, latency)
  local errors = summary.errors
  local bad = errors.connect + errors.read + errors.write + errors.timeout
  for _, thread in ipairs(threads) do
    bad = bad + thread:get("wrong")
  end
  print(string.format('{"requests": %d, "bad": %d, "medianUs": %d, "tailUs": %d}',
    summary.requests, bad, latency:percentile(50), latency:percentile(99)))
end
