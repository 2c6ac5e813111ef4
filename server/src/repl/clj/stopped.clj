(fn [{:keys [id ms]}]
  (stopped? id ms))
