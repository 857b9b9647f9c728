// The transforms of Winograd's F(4, 3).

INLINE void into_points(Value* v, int stride) {
  const Value a = v[0], b = v[stride], c = v[2 * stride], d = v[3 * stride];
  const Value e = v[4 * stride], f = v[5 * stride];
  const Value p = e - 4 * c, q = d - 4 * b, r = e - c, s = d - b;
  v[0] = 4 * (a - c) + r;
  v[stride] = p + q;
  v[2 * stride] = p - q;
  v[3 * stride] = r + 2 * s;
  v[4 * stride] = r - 2 * s;
  v[5 * stride] = (f - d) - 4 * s;
}

// Leaves four values in place of six.
INLINE void from_points(Value* v, int stride) {
  const Value p = v[stride] + v[2 * stride], q = v[stride] - v[2 * stride];
  const Value r = v[3 * stride] + v[4 * stride], s = v[3 * stride] - v[4 * stride];
  v[0] += p + r;
  v[stride] = q + 2 * s;
  v[2 * stride] = p + 4 * r;
  v[3 * stride] = q + 8 * s + v[5 * stride];
}
