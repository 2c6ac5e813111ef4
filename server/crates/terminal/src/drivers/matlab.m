% Runs a submission in the base workspace of Octave or MATLAB. It keeps no variable, so `clear` cannot break it.
fprintf('%s', fileread('@DIR@/begin'));
try
  eval(fileread('@DIR@/code'));
  fprintf('%s', fileread('@DIR@/done'));
catch
  fprintf('error: %s\n%s', lasterr(), fileread('@DIR@/failed'));
end
