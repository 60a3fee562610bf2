package billing

// The transactions of DeleteAccount, so that a test can stop between any two.
var (
	BeginDeletion = (*Shop).beginDeletion
	StepDeletion  = (*Shop).stepDeletion
)
