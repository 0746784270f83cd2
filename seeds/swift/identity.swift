public func f(_ a: UInt32) -> UInt32 {
  return a
}
