# Runs a submission. An error ends this file too, and the closing marker is then typed.
system 'cat @DIR@/begin'
load '@DIR@/code'
system 'cat @DIR@/done'
