package atomicfile

import "os"

// NewScratchDir is [os.MkdirTemp] for a folder that [RemovePending] removes too. Only its owner can enter it.
func NewScratchDir(parent, pattern string) (string, error) {
	swapping.Lock() // so that no signal finds the folder made but not noted
	defer swapping.Unlock()

	dir, err := os.MkdirTemp(parent, pattern)
	if err != nil {
		return "", err
	}
	pending.Store(dir, nil)
	return dir, nil
}

// RemoveScratchDir removes such a folder with its content.
func RemoveScratchDir(dir string) {
	_ = os.RemoveAll(dir) // a failure does no harm to any result
	pending.Delete(dir)
}
