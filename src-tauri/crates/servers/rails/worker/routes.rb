# frozen_string_literal: true

module MerakWorker
  # The routes of the app, and of the engines that it mounts.
  module Routes
    Row = Struct.new(:name, :verb, :path, :controller, :action, :engine)

    class << self
      def page(query:, engines:, limit:, offset:)
        text = query.to_s.strip.downcase
        found = all.select { |row| row.any? { |cell| cell&.downcase&.include?(text) } }
        rows = { "exclude" => found.reject(&:engine), "only" => found.select(&:engine) }.fetch(engines, found)
        {
          columns: Row.members, rows: rows.drop(offset).first(limit).map(&:to_a), matched: rows.size,
          limit: limit, offset: offset, next_offset: (offset + limit if offset + limit < rows.size),
          engines: engines, engines_excluded: engines == "exclude" ? found.size - rows.size : 0
        }
      end

      def all
        @all ||= rows_of(Rails.application, "", [])
      end

      private

      def rows_of(app, prefix, engines)
        app.routes.routes.reject(&:internal).flat_map do |route|
          path = "#{prefix}#{route.path.spec}".squeeze("/").sub(%r{(?<=.)/\z}, "")
          target = route.app.rack_app unless route.app.dispatcher?
          row = Row.new(route.name, route.verb.presence || "ANY", path, *destination(route, target), engines.last&.name)
          is_engine = target.is_a?(Class) && target < Rails::Engine && !engines.include?(target)
          is_engine ? [row, *rows_of(target, path, [*engines, target])] : [row]
        end
      end

      # A redirect or a Rack app has no controller, and stands in the action's place.
      def destination(route, target)
        case target
        when nil then %i[controller action].map { |part| (route.defaults[part] || ":#{part}").to_s }
        when ActionDispatch::Routing::Redirect then [nil, target.inspect]
        when Module, Proc then [nil, Text.plain(target)]
        else [nil, target.class.name]
        end
      end
    end
  end
end
