package image

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"wirecost/internal/kube/pod"
)

// layer writes files to a tar archive, with no times and no owners. Its paths are absolute.
type layer struct {
	*tar.Writer
	// first maps the hash of a file to the name under which it was first written.
	first map[[sha256.Size]byte]string
}

func (l layer) dir(name string, mode int64) error {
	return l.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name[1:] + "/", Mode: mode})
}

// file writes a repeated content as a hard link, since two installations differ in little but their SDK.
func (l layer) file(name string, content []byte) error {
	header, hash := &tar.Header{Typeflag: tar.TypeLink, Name: name[1:], Mode: 0o555}, sha256.Sum256(content)
	if header.Linkname = l.first[hash]; header.Linkname != "" {
		return l.WriteHeader(header)
	}
	l.first[hash], header.Typeflag, header.Size = header.Name, tar.TypeReg, int64(len(content))
	if err := l.WriteHeader(header); err != nil {
		return err
	}
	_, err := l.Write(content)
	return err
}

func (l layer) json(name string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return l.file(name, content)
}

// folder leaves out symbolic links. An installation has them only for its packages' commands.
func (l layer) folder(name string, files fs.FS) error {
	return fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return l.dir(path.Join(name, file), 0o755)
		case !entry.Type().IsRegular():
			return nil
		}
		content, err := fs.ReadFile(files, file)
		if err != nil {
			return err
		}
		return l.file(path.Join(name, file), content)
	})
}

// pack returns the layer that holds all of bench's own files.
func (i *Image) pack(bench string) ([]byte, error) {
	var packed bytes.Buffer
	l := layer{tar.NewWriter(&packed), map[[sha256.Size]byte]string{}}
	content, err := os.ReadFile(bench)
	err = errors.Join(err, l.dir(pod.ScratchDir, 0o1777), l.dir(path.Dir(pod.ServersFile), 0o755),
		l.json(pod.ServersFile, i.servers), l.file(pod.Program, content))
	for _, dir := range slices.Sorted(maps.Keys(i.folders)) {
		err = errors.Join(err, l.folder(dir, os.DirFS(i.folders[dir])))
	}
	err = errors.Join(err, l.Close())
	return packed.Bytes(), err
}
