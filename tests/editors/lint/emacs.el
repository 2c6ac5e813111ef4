;;; emacs.el --- Byte-compile, checkdoc and package-lint the package  -*- lexical-binding: t; -*-

;; Run in the package's folder.  Exits with 1 on any finding, which
;; `checkdoc-file' would not.

(require 'bytecomp)
(require 'checkdoc)
(package-initialize)
(require 'package-lint)

(let* ((findings nil)
       (scratch (make-temp-file "pillion" t))
       (load-path (cons default-directory load-path))
       (byte-compile-error-on-warn t)
       (byte-compile-dest-file-function (lambda (_source) (expand-file-name "out.elc" scratch)))
       (package-lint-main-file (expand-file-name "pillion.el")))
  (dolist (file (directory-files default-directory t "\\.el\\'"))
    (unless (byte-compile-file file)
      (push (format "%s: does not byte-compile cleanly" file) findings))
    (with-current-buffer (find-file-noselect file)
      (let ((checkdoc-create-error-function
             (lambda (text start &rest _)
               (push (format "%s:%d: %s" file (line-number-at-pos start) text) findings)
               nil)))
        (checkdoc-current-buffer t))
      (pcase-dolist (`(,line ,_column ,_kind ,text) (package-lint-buffer))
        ;; The project has no home page to name, and Debian's package-lint is older than Emacs 28.
        (unless (string-match-p "Homepage or URL header\\|in all released Emacs versions" text)
          (push (format "%s:%d: %s" file line text) findings)))))
  (delete-directory scratch t)
  (dolist (finding (nreverse (copy-sequence findings)))
    (message "%s" finding))
  (kill-emacs (if findings 1 0)))
