# frozen_string_literal: true

module MerakWorker
  # Sees the calls of Ruby's own methods while the app boots. The tests get the originals back, since they stub them.
  module Spy
    @restorers = []

    class << self
      # The block gets each call's arguments first. What it calls itself is not seen.
      def on(owner, *names, &observer)
        names.each do |name|
          original = owner.instance_method(name)
          define(owner, name) do |*arguments, &block|
            Spy.unseen { observer.call(*arguments) }
            original.bind_call(self, *arguments, &block)
          end
          owner.send(:ruby2_keywords, name)
          replacement = owner.instance_method(name)
          @restorers << -> { define(owner, name, original) if owner.instance_method(name) == replacement }
        end
      end

      def on_event(name, &observer)
        trace = TracePoint.new(name) { |event| unseen { observer.call(event) } }.tap(&:enable)
        @restorers << -> { trace.disable }
      end

      def stop
        @restorers.pop.call until @restorers.empty?
      end

      def unseen
        return if Thread.current[:merak_spying] || @restorers.empty?

        begin
          Thread.current[:merak_spying] = true
          yield
        rescue TypeError, ArgumentError, SystemCallError
          # Such as a file descriptor in place of a path. A real mistake is raised by the original.
          nil
        ensure
          Thread.current[:merak_spying] = nil
        end
      end

      private

      def define(owner, name, body = nil, &block)
        is_private = owner.private_method_defined?(name)
        verbose = $VERBOSE
        $VERBOSE = nil
        owner.define_method(name, body || block)
        owner.send(:private, name) if is_private
      ensure
        $VERBOSE = verbose
      end
    end
  end
end
