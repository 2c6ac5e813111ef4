" Pillion's log.
syntax match Title /^\S.*/
syntax match DiagnosticError /^\S.*, \(error\|refused\), \d\+ ms)$/
syntax match Identifier /^  > .*/
syntax match Underlined /^  @@ \zs.*\ze @@$/
syntax match Added /^  +.*/
syntax match Removed /^  -.*/
