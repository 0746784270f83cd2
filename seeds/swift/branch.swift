public func f(_ a: Int, _ b: Int) -> Int {
  if a > b {
    return a &- b
  }
  return b
}
