// Encryption
//
// k6 serves what `setup` returns on its REST API, to anyone on the machine, and fixtures' results may hold tokens.
// Not every release of k6 has a cipher that `setup` can wait for, so HMAC gives the key stream.

// The key comes from the script and its variables. Whoever has those could make the fixtures too.
function withKeyStream(base64, salt) {
  const known = JSON.stringify([PLAN.fixtures, PLAN.environment.map((name) => __ENV[name])]);
  const key = hashes.hmac("sha256", known, salt, "hex");
  const bytes = new Uint8Array(encoding.b64decode(base64));
  for (let start = 0; start < bytes.length; start += 64) {
    const block = new Uint8Array(hashes.hmac("sha512", key, `${start}`, "binary"));
    for (let at = start; at < Math.min(start + 64, bytes.length); at++) bytes[at] ^= block[at - start];
  }
  return encoding.b64encode(bytes.buffer);
}

function encrypted(value) {
  const salt = hashes.hexEncode(hashes.randomBytes(16));
  return { salt, ciphertext: withKeyStream(encoding.b64encode(JSON.stringify(value)), salt) };
}

function decrypted({ salt, ciphertext }) {
  return JSON.parse(encoding.b64decode(withKeyStream(ciphertext, salt), "std", "s"));
}
