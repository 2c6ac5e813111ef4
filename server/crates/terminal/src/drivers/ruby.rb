# Runs a submission in irb's own binding, so that local variables are shared with the prompt.
lambda do
  code, start, done, failed = %w[code begin done failed].map { |name| File.read("@DIR@/#{name}", encoding: "UTF-8") }
  context = IRB.CurrentContext
  STDOUT.write(start)
  begin
    value = context.workspace.binding.eval(code, "(submission)", 1)
    STDOUT.write("=> #{value.inspect}\n") unless code.rstrip.end_with?(";")
    STDOUT.write(done)
  rescue SystemExit
    raise
  rescue Exception => error
    frames = (error.backtrace || []).take_while { |frame| !frame.start_with?(__FILE__) }
    STDOUT.write("#{error.class}: #{error.message}\n", *frames.first(20).map { |frame| "  from #{frame}\n" }, failed)
  end
  STDOUT.flush
end.call
