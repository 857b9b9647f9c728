-- mpv's half of `ebbscale play`; client/commands/play/mpv.cc is the other. mpv keeps the user's own
-- playlist and names, by which it finds subtitles and resumes. Only what it opens is replaced.

local loading -- the hook that waits for the client's answer
local input -- the file or URL of this playlist entry
local kind -- "seekable", "live" or "still"; nil if the client refused it
local refusal
local selected -- the served tracks that were selected when last seen

local function tell(verb, object)
    mp.commandv("script-message", "ebbscale", verb, object)
end

local function set_for_this_file(options)
    for name, value in pairs(options) do
        mp.set_property("file-local-options/" .. name, value)
    end
end

local function set_unless_given(options)
    for name, value in pairs(options) do
        if not mp.get_property_bool("option-info/" .. name .. "/set-from-commandline") then
            set_for_this_file({ [name] = value })
        end
    end
end

-- mpv cannot quit or go on while the hook waits, so the client is asked to answer at once.
local watch = mp.add_periodic_timer(0.1, function()
    if mp.get_property_bool("playback-abort") then tell("abandon", "") end
end)
watch:kill()

local function answered()
    watch:kill()
    return not mp.get_property_bool("playback-abort")
end

local function path_of(name)
    if not name:find("^file://") then return name end
    return (name:sub(8):gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end))
end

mp.add_hook("on_load", 90, function(hook)
    loading, kind, refusal, selected = hook, nil, nil, nil
    input = mp.get_property("stream-open-filename")
    hook:defer()
    watch:resume()
    tell("open", (path_of(input):gsub(".", function(c) return ("%02x"):format(c:byte()) end)))
end)

mp.register_script_message("serve", function(url, its_kind)
    if not answered() then return loading:cont() end
    kind = its_kind
    mp.set_property("stream-open-filename", url)
    set_unless_given({
        -- Frames come just in time, so a little is buffered to ride out the uneven ones. More
        -- would be heat spent on frames that a seek throws away.
        ["cache"] = "yes",
        ["cache-secs"] = "3",
        ["cache-pause-initial"] = "yes",
        ["cache-pause-wait"] = "0.25",
    })
    if kind == "seekable" then
        -- mpv knows a packet by its offset, which differs after each seek.
        set_for_this_file({ ["demuxer-seekable-cache"] = "no", ["sub-clear-on-seek"] = "yes" })
    end
    set_for_this_file({
        -- The times are right already, and the subtitle that is showing comes with each seek.
        ["demuxer-mkv-probe-start-time"] = "no",
        ["demuxer-mkv-probe-video-duration"] = "no",
        ["demuxer-mkv-subtitle-preroll-secs"] = "0",
        -- The client's sound_run_up_us, and a little, or it takes a cue just after the frame it seeks.
        ["hr-seek-demuxer-offset"] = "0.111",
        ["network-timeout"] = "0", -- a live source may be silent for long
    })
    if mp.get_property("options/vid") ~= "no" then set_for_this_file({ vid = "1" }) end
    if kind == "still" then set_for_this_file({ ["keep-open"] = "yes" }) end
    loading:cont()
end)

-- mpv now tries it, since it may be a playlist. A refused input that is all there is ends the run.
mp.register_script_message("refuse", function(reason)
    if not answered() then return loading:cont() end
    refusal = reason
    if input == "-" then return tell("refused", "alone") end
    loading:cont()
end)

local function alone() return mp.get_property_number("playlist-count") == 1 end

mp.register_event("file-loaded", function()
    if not refusal then return end
    tell("refused", "played")
    mp.osd_message("Not upscaled: " .. refusal, 5)
    refusal = nil
end)

mp.register_event("end-file", function(event)
    if refusal and event.reason == "error" then tell("refused", alone() and "alone" or "failed") end
end)
-- A hook makes mpv wait for that event to be handled, even when it is about to quit.
mp.add_hook("on_after_end_file", 50, function() end)

local function original_track()
    for _, track in ipairs(mp.get_property_native("track-list")) do
        if track.type == "video" and track.title == "original" then return track.id end
    end
end

local function add_original()
    mp.commandv("video-add", input, "auto", "original")
    return original_track()
end

mp.add_hook("on_preloaded", 10, function(hook)
    if refusal and alone() then
        hook:defer()
        tell("refused", "alone")
    end
    if not kind then return end
    set_for_this_file({ ["demuxer-mkv-probe-start-time"] = "yes" }) -- for the files that follow ours
    if kind ~= "live" and input ~= "-" and not path_of(input):find("://") then
        add_original() -- a URL's is fetched only when it is asked for
    end
end)

local function selected_tracks()
    local found = {}
    for _, track in ipairs(mp.get_property_native("track-list")) do
        if track.selected and not track.external then found[track.type .. track.id] = true end
    end
    return found
end

mp.register_event("file-loaded", function() selected = selected_tracks() end)

-- To fill in a track that it newly selects, mpv reads the last seconds again and drops the other
-- tracks' packets by their offsets. They would come twice, so a seek to the same place drops all.
mp.observe_property("track-list", "native", function()
    if kind ~= "seekable" or not selected then return end
    local before = selected
    selected = selected_tracks()
    for track in pairs(selected) do
        if not before[track] then return mp.commandv("seek", "0", "relative+exact") end
    end
end)

mp.observe_property("speed", "number", function(_, speed) tell("speed", tostring(speed)) end)

mp.add_key_binding("c", "flip", function()
    if not kind then return end
    local original = kind ~= "live" and input ~= "-" and (original_track() or add_original())
    if not original then return mp.osd_message("There is no original to go back to") end
    -- Or the window would shrink with the picture.
    local width, height = mp.get_osd_size()
    if width and width > 0 and not mp.get_property_bool("fullscreen") then
        set_for_this_file({ geometry = ("%dx%d"):format(width, height) })
    end
    local ours = mp.get_property_number("vid") == original
    local position = mp.get_property_number("time-pos")
    mp.set_property_number("vid", ours and 1 or original)
    if ours and position and kind == "seekable" then
        selected = selected_tracks()
        mp.commandv("seek", position, "absolute+exact")
    end
    mp.osd_message(ours and "ebbscale" or "Original")
end)
