package pricing

// Has reports whether a model has a price, by its name or by a pattern.
func (b *Book) Has(model string) bool { return b.find(model) != nil }
